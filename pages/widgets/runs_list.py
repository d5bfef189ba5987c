"""The list of runs, and which of them is chosen."""

from statistics import fmean
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets import workspace
from pages.widgets.text import aside
from vardass_engine.runs.folder import Run
from vardass_engine.runs.recorded import RECORDED, known_runs
from vardass_engine.variance.settings import LOSS_NAMES

CHOSEN, TAB = "run", "runs.tab"
_column = st.column_config
_COLUMNS: dict[str, Any] = {
    "Name": _column.TextColumn(width=190),
    "Started": _column.DatetimeColumn(format="D MMM HH:mm"),
    "λ": _column.NumberColumn(format="%g"),
    "Steps": _column.NumberColumn(format="localized"),
    "Accuracy": _column.NumberColumn(format="%.1f%%", help="Of the sampler, on the target."),
    "Gain": _column.NumberColumn(format="%+.1f", help="Points over the run's baseline."),
    "Variance": _column.NumberColumn(format="%.0f%%", help="As a share of uniform's."),
    "Time": _column.NumberColumn(format="%.1f×", help="Training time over the baseline's."),
}


def listed_runs() -> dict[str, Run]:
    """By name: the newest first, and the recorded demo last."""
    return {run.name: run for run in known_runs()}


def choose(name: str) -> None:
    st.session_state[CHOSEN] = name


def choose_run(runs: dict[str, Run]) -> Run:
    """At first, the newest run on the current data, or else the newest of all."""
    if st.session_state.get(CHOSEN) not in runs:
        data = workspace.current().data_hash
        own = [name for name, run in runs.items() if run.data_hash == data and name != RECORDED]
        choose([*own, *runs][0])
    labels = distinct_labels(list(runs.values()))
    # With its label in its key, the box takes up a new name or a choice made elsewhere.
    key = f"runs.box.{labels[st.session_state[CHOSEN]]}"
    st.selectbox(
        "Run",
        runs,
        list(runs).index(st.session_state[CHOSEN]),
        labels.__getitem__,
        key=key,
        on_change=lambda: choose(st.session_state[key]),
        label_visibility="collapsed",
    )
    return runs[st.session_state[CHOSEN]]


def distinct_labels(runs: list[Run]) -> dict[str, str]:
    """By name. Runs made in one second may share a label, by which a widget tells them apart."""
    labels = pd.Series({run.name: run.label for run in runs})
    return labels.mask(labels.duplicated(keep=False), labels + " · " + labels.index).to_dict()


def show_list(runs: dict[str, Run], chosen: Run) -> None:
    names = list(runs)

    def open_clicked() -> None:
        choose(names[st.session_state["runs.open"]["row"]])
        st.session_state[TAB] = "Curves"

    table = pd.DataFrame([{"Open": "Open", **_row(run)} for run in runs.values()])
    opening = _column.ButtonColumn("", width=64, key="runs.open", on_click=open_clicked)
    lit = ["background-color: #2b87d926" * (name == chosen.name) for name in names]
    st.dataframe(
        table.style.apply(lambda _: lit),
        hide_index=True,
        column_config=_COLUMNS | {"Open": opening},
        placeholder="",
        alt="All runs",
    )
    if names == [RECORDED]:
        aside("You have no runs yet, so this is the recorded demo. Every comparison is kept here.")
        st.page_link("pages/train.py", label="Run a comparison", icon=":material/model_training:")


def _row(run: Run) -> dict[str, Any]:
    config = run.config
    row = {
        "Name": "Recorded demo" if run.name == RECORDED else run.title or run.name,
        "Started": run.created.astimezone().replace(tzinfo=None),
        "Data": run.data_name,
        "Loss": LOSS_NAMES[config.discrepancy],
        "λ": config.lambda_,
        "k": config.batch_size,
        "Steps": config.steps,
        "Sampler": config.candidate,
    }
    state, verdict = run.status().state, run.verdict
    if verdict is None:
        return row | {"Verdict": state}
    scores = (
        run.arms[verdict.sampler]["target_accuracy"] if verdict.sampler in run.sound_arms else None
    )
    outcome = verdict.outcome or ("none" if state == "finished" else state)
    if verdict.diverged:
        outcome = f"{verdict.outcome}, but an arm diverged" if verdict.outcome else "diverged"
    return row | {
        "Verdict": outcome,
        "Accuracy": scores and 100 * fmean(scores),
        "Gain": verdict.difference and 100 * verdict.difference.mean,
        "Variance": verdict.variance_ratio and 100 * verdict.variance_ratio,
        "Time": verdict.time_ratio,
    }
