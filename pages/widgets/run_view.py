"""A run as it goes and once it has ended."""

import pandas as pd
import streamlit as st

from pages.widgets import jobs, workspace
from pages.widgets.device import device_name
from pages.widgets.drawing import draw, size_for
from pages.widgets.exports import model_download, prediction_download
from pages.widgets.text import aside, heading, lead, notice
from vardass_engine.charts.training import curve, curve_headings
from vardass_engine.data.domain import Dataset
from vardass_engine.errors import InputError
from vardass_engine.models.architecture import MLP
from vardass_engine.runs.folder import METRICS, Run, Status
from vardass_engine.runs.queueing import place_in_queue, trainer_process
from vardass_engine.runs.summary import arm_table
from vardass_engine.sampling.notes import notes_on
from vardass_engine.training.config import Config
from vardass_engine.training.controls import CONTROLS
from vardass_engine.training.requirements import target_to_adapt_to


def get_ready_to_train(dataset: Dataset) -> None:
    """Where the data cannot be trained on, this says why and ends the page."""
    try:
        target_to_adapt_to(dataset)
    except InputError as error:
        lead(f"{dataset.name} cannot be trained on yet.", str(error))
        st.page_link("pages/data.py", label="Go to the data", icon=":material/database:")
        st.stop()
    trainer_process.warm()


def state_the_finding(run: Run, status: Status) -> None:
    if status.is_live:
        config, doing = run.config, "Waiting to train" if place_in_queue(run) else "Training"
        lead(
            f"{doing} {len(config.arms) * config.seeds} models on {run.data_name}.",
            "Arms share their starting weights and steps.",
            "The run goes on if you leave this page.",
        )
    elif verdict := run.verdict:
        lead(verdict.headline, *verdict.details)
    elif status.state == "failed":
        lead("The run failed.", status.error or "")
    elif status.step == 0:
        lead(f"The run was {status.state} before its first step.", status.error or "")
    else:
        lead(
            f"The run was {status.state} at step {status.step:,} of {run.config.steps:,}.",
            status.error or "",
            "Resume takes it to the result that it would have had.",
        )


def offer_to_stop_others(others: list[Run]) -> None:
    """Those of other tabs or data are not shown here, yet this one may have to wait for them."""
    for run in others:
        if not run.stop_requested and run.status().is_live:
            with st.container(horizontal=True, vertical_alignment="center"):
                notice(f"Another run is under way, on {run.data_name}.", "Runs take turns.")
                st.button("End that run", f"end.{run.name}", on_click=run.stop)


def time_left(seconds: float, share_done: float) -> str:
    left = seconds * (1 - share_done) / share_done
    words = f"about {left:.0f} s left" if left < 120 else f"about {left / 60:.0f} min left"
    return words.replace(" ", "\N{NO-BREAK SPACE}")


def follow_progress(run: Run, seconds: float) -> None:
    st.fragment(_show_progress, run_every=seconds)(run, bool(place_in_queue(run)))


def _show_progress(run: Run, was_queued: bool) -> None:
    """Once the run has ended, or has joined or left the queue, this redraws the whole page."""
    status, steps = run.status(), run.config.steps
    if not status.is_live or bool(place_in_queue(run)) != was_queued:
        st.rerun()
    if run.stop_requested:
        text = "Stopping"
    elif status.state == "waiting":
        text = jobs.waiting_words(run)
    elif status.step == 0 or status.device is None:
        text = "Preparing the models"
    else:
        left = time_left(status.seconds, status.step / steps)
        text = f"Step {status.step:,} of {steps:,} on {device_name(status.device)}, {left}"
    st.progress(status.step / steps, text)


def show_curves(run: Run | None, config: Config, dataset: Dataset | None) -> None:
    """Without a run, the empty charts that one with `config` would fill."""
    metrics = run.metrics() if run else pd.DataFrame(columns=METRICS, dtype=float)
    charts = curve_headings(config)
    unlabelled = len(metrics) > 0 and metrics["accuracy"].isna().all()
    if dataset and dataset.target:
        unlabelled = not dataset.target.classes
    has_diverged = run is not None and run.sound_arms != config.arms
    for column, (metric, words) in zip(st.columns(3), charts.items(), strict=True):
        with column:
            heading(*words)
            if metric == "accuracy" and unlabelled:
                st.info("The target has no labels to score against.")
                continue
            if has_diverged and metrics.dropna(subset=metric)["step"].nunique() < 2:
                st.info("The models diverged before there was a curve to draw.")
                continue
            arms = config.arms[1:] if metric == "variance" else config.arms
            draw(
                curve(metrics, metric, arms, config.steps),
                f"{words[0]} by step",
                size_for(config.arms),
            )
    notes = [_settings_in_words(config)]
    if run and not run.is_live and (device := run.status().device):
        notes += [f"Trained on {device_name(device)}."]
    if config.seeds > 1:
        notes += [f"Lines are means over {config.seeds} seeds, in a band from lowest to highest."]
    if dataset and dataset.frozen_backbone and config.network == MLP:
        notes += [f"The {dataset.frozen_backbone} backbone is frozen."]
    aside(*notes)
    if on_arms := [*(f"{c}: {CONTROLS[c]}" for c in config.controls), *notes_on(config.samplers)]:
        with st.container(gap=None):
            for note in on_arms:
                aside(note)


def _settings_in_words(config: Config) -> str:
    words = [
        f"{config.discrepancy.upper()} by its default formula, λ = {config.lambda_:g}",
        f"k = {config.batch_size}, {config.method} strata every {config.rebuild_every} steps",
    ]
    if config.network == MLP:
        words += [f"standardisation {config.standardise}, row norm {config.row_norm}"]
    return "; ".join(words) + "."


def show_results(run: Run) -> None:
    config, (table, taking) = run.config, st.columns([3, 2], gap="large")
    arms = arm_table(run)
    scores = {"mean": "Target accuracy", "min": "Lowest seed", "max": "Highest seed"}
    arms[[*scores]] *= 100
    names = {"arm": "Arm", **scores, "seconds": "Training time"}
    formats = dict.fromkeys(scores.values(), "%.1f%%") | {"Training time": "%.1f s"}
    columns = {name: st.column_config.NumberColumn(format=text) for name, text in formats.items()}
    shown = arms[[*names]].rename(columns=names).dropna(axis=1, how="all")
    if run.verdict and run.verdict.others:
        leads = {arm: gain.brief for arm, gain in run.verdict.leads.items()}
        heading_of_leads = f"Points over {config.baseline} (95% interval)"
        shown.insert(2, heading_of_leads, [leads.get(arm, "") for arm in run.arms])
        shown = shown.drop(columns=["Lowest seed", "Highest seed"])
    if arms["diverged"].notna().any():
        shown["Diverged at step"] = arms["diverged"]
    table.dataframe(shown, hide_index=True, column_config=columns, height="content", placeholder="")
    with taking:
        _offer_models(run)


def _offer_models(run: Run) -> None:
    config = run.config
    seeds = {
        arm: [s for s in config.seed_values if run.has_model(arm, s)] for arm in run.sound_arms
    }
    if not (arms := [arm for arm in seeds if seeds[arm]]):
        aside("This run has no model to take away.")
        return
    with st.container(horizontal=True):
        first = arms.index(config.candidate) if config.candidate in arms else 0
        arm = st.selectbox("Arm", arms, first)
        seed = st.selectbox("Seed", seeds[arm])
    with st.container(horizontal=True):
        model_download(run.model_file(arm, seed), f"{arm}-seed-{seed}")
        prediction_download(run.model_file(arm, seed), workspace.current().dataset)
        if st.button("See features", icon=":material/scatter_plot:"):
            st.session_state.update(
                {"features": run.name, "features.arm": arm, "features.seed": seed}
            )
            st.switch_page("pages/strata.py")
