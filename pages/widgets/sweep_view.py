"""A sweep as it goes and once it has ended."""

import streamlit as st

from pages.widgets import jobs, recovery
from pages.widgets.device import device_name
from pages.widgets.drawing import draw, size_for
from pages.widgets.run_view import time_left
from pages.widgets.text import aside, heading, lead, notice
from vardass_engine.charts.sweep import against_value
from vardass_engine.data.domain import Dataset
from vardass_engine.models.architecture import MLP
from vardass_engine.sampling.notes import notes_on
from vardass_engine.spreadsheet import to_csv
from vardass_engine.studies import findings
from vardass_engine.studies.grid import SWEPT, Swept
from vardass_engine.studies.point import Point
from vardass_engine.studies.record import Sweep
from vardass_engine.studies.results import Results, empty_table
from vardass_engine.training.config import Config


def results_of(sweep: Sweep) -> Results:
    return _results(str(sweep.folder), sweep.is_live, _ended(sweep.points()))


@st.cache_resource(max_entries=16, show_spinner="Scoring the models")
def _results(folder: str, live: bool, ended: list[tuple[float, str, float]]) -> Results:
    """The last two arguments are only there to renew the cache."""
    return Sweep.open(folder).results()


def _ended(points: list[Point]) -> list[tuple[float, str, float]]:
    return [(point.value, point.state, point.seconds) for point in points if point.has_ended]


def show_progress(shown: Results) -> None:
    """Whenever a run ends, this redraws the whole page."""
    sweep = shown.sweep
    if not sweep.is_live or _ended(sweep.points()) != _ended(shown.points):
        st.rerun()
    text, share = sweep.progress()
    points = sweep.points()
    if waiting := [point.run for point in points if point.run and point.state == "waiting"]:
        text += f". {jobs.waiting_words(waiting[0])}"
    elif share > 0.03:  # before that, the time is mostly the first run's preparation
        text += f", {time_left(sum(point.seconds for point in points), share)}"
    st.progress(share, "Stopping" if sweep.stop_requested else text)


def state_the_finding(results: Results) -> None:
    sweep = results.sweep
    if results.live:
        lead(
            f"Trying {len(sweep.values)} values of {sweep.swept.symbol} on {sweep.data_name}.",
            "Every run has the same seeds and held-out rows.",
            "The sweep goes on if you leave this page.",
        )
    else:
        lead(results.headline, *findings.details(results))
    if gaps := findings.gaps(results):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            notice("Some values have no result.", *gaps)
            recovery.offer_to_resume(sweep)


def show_charts(
    results: Results | None,
    swept: Swept,
    values: tuple[float, ...],
    config: Config,
    dataset: Dataset,
) -> None:
    """Without results, the empty charts that a sweep would fill."""
    table, choices = (results.table, results.choices) if results else (empty_table(), {})
    chosen = {arm: choice.value for arm, choice in choices.items()}
    oracle = {arm: choice.oracle_value for arm, choice in choices.items()}
    charts = {
        "score": (
            "Score without target labels",
            "ClassAMI: how well clusters of the features agree with classes, on training rows.",
        ),
        "accuracy": (
            "Accuracy at equal steps",
            f"After {config.steps:,} steps, however long they took, on {config.scored_rows}.",
        ),
        "equal_time_accuracy": ("Accuracy at equal time", findings.equal_time(results)),
    }
    labelled = bool(dataset.target and dataset.target.classes)
    if not labelled:
        charts = {"score": charts["score"]}
    # Headings have a row of their own, so that the charts line up however the words wrap.
    with st.container(gap="xsmall"):
        for column, words in zip(st.columns(len(charts)), charts.values(), strict=True):
            with column:
                heading(*words)
        for column, (metric, words) in zip(st.columns(len(charts)), charts.items(), strict=True):
            marked = oracle if metric == "accuracy" else {}
            figure = against_value(table, metric, swept.title, values, config.arms, chosen, marked)
            with column:
                draw(figure, f"{words[0]} by {swept.symbol}", size_for(config.arms))
    fixed = [other.at(getattr(config, name)) for name, other in SWEPT.items() if other != swept]
    frozen = dataset.frozen_backbone if config.network == MLP else None
    devices = {point.device for point in results.points if point.device} if results else set()
    aside(
        "◯ is the choice without target labels" + (", and ▼ an oracle's." if labelled else "."),
        f"Lines are means over {config.seeds} seeds, in a band from lowest to highest."
        * (config.seeds > 1),
        f"{config.discrepancy.upper()}, {', '.join(fixed)}.",
        f"Trained on {' and '.join(map(device_name, sorted(devices)))}." * bool(devices),
        f"The {frozen} backbone is frozen." if frozen else "",
        *notes_on(config.samplers),
    )


def show_choices(results: Results) -> None:
    if results.table.empty:
        return
    symbol, (left, right) = results.sweep.swept.symbol, st.columns([3, 2], gap="large")
    shown = {
        "value": (f"Chosen {symbol}", "%g"),
        "score": ("ClassAMI", "%.3f"),
        "accuracy": ("Accuracy", "%.1f%%"),
        "oracle_value": (f"Oracle's {symbol}", "%g"),
        "oracle_accuracy": ("Oracle's accuracy", "%.1f%%"),
    }
    table = results.by_arm()
    table[table.filter(like="accuracy").columns] *= 100
    columns = {name: st.column_config.NumberColumn(t, format=f) for name, (t, f) in shown.items()}
    left.dataframe(table, hide_index=True, column_config={"arm": "Arm", **columns})
    with right:
        if not results.live:
            aside(*findings.cautions(results))
        st.download_button(
            "Results as CSV",
            lambda: to_csv(results.export()),
            "sweep.csv",
            "text/csv",
            help="A row for each value, arm and seed.",
            on_click="ignore",
            icon=":material/download:",
        )
