"""The Overview's words and pictures. Every number and claim is read from a run."""

from collections.abc import Mapping
from functools import cache
from html import escape
from typing import Any

import streamlit as st

from pages.widgets.glossary import explained
from pages.widgets.jobs import waiting_words
from vardass_engine.charts.sketches import Line, accuracy_race
from vardass_engine.runs.folder import Run, Status
from vardass_engine.runs.recorded import RECORDED, STORY, recorded_run
from vardass_engine.runs.replay import mean_lines
from vardass_engine.storage import read_json
from vardass_engine.training.config import SOURCE_ONLY

_EFFECTS = {"helps": "lift", "hurts": "lower"}
_AS_HTML = """export default ({ parentElement, data }) => {
    parentElement.innerHTML = data.html;
}"""


@cache
def _story() -> dict[str, Any]:
    return read_json(STORY)


def tell(run: Run, status: Status) -> None:
    """The first three cards are the recording's, and the result is that of `run`."""
    story, config = _story(), run.config
    lines = story["lines"] if run.name == RECORDED else mean_lines(run.metrics(), "accuracy")
    (source, target), k = story["domains"], recorded_run().config.batch_size
    unadapted = story["lines"][SOURCE_ONLY][-1][1]
    cards = {
        "The shift": (
            f"A model learns from labelled {source} digits, but must read {target}, which look "
            f"different. Without adapting (source-only) it gets {unadapted:.1%} of them right.",
            story["shift"],
        ),
        "The noise": (
            "Adapting shrinks the gap between the two, as scored by MMD or CORAL. But a step sees "
            f"only a minibatch of {k} random digits a side, so the score is noisy.",
            story["noise"],
        ),
        "The fix": (
            f"Sort each side into {k} strata of look-alikes, and draw one digit from each. Such a "
            f"stratified minibatch measures the gap with {story['error_ratio']:.0%} of the error.",
            story["fix"],
        ),
        "The result": (
            f"Accuracy on held-out {target}. Network and steps are the same: only the choice of "
            f"digits sets {config.candidate} apart from uniform, the usual random draw.",
            accuracy_race(lines, story["colours"], config.steps),
        ),
    }
    purpose = (
        "When new data is unlike the training data, a model has to adapt. "
        "VaRDASS changes only which examples each training step sees. Most data gains less."
    )
    headline = escape(_headline(run, status, lines))
    st.html(f'<div class="lead">{headline}</div><div class="aside">{purpose}</div>')
    origin = "Recorded" if run.name == RECORDED else "Live" if status.is_live else "Your run"
    badge = f'<span class="badge">{origin}</span>'
    html = "".join(
        f"<section><header><h2>{title}</h2>{badge * (title == 'The result')}</header>"
        f"<p>{explained(words)}</p>{picture}</section>"
        for title, (words, picture) in cards.items()
    )
    # st.html would strip the pictures, and Markdown is slow to parse them. No user's text is here.
    raw_html = st.components.v2.component("raw_html", js=_AS_HTML, isolate_styles=False)
    # Given a bare string for its data, a component would import pandas.
    raw_html(key="story", data={"html": f'<div class="story">{html}</div>'})


def _headline(run: Run, status: Status, lines: Mapping[str, Line]) -> str:
    config, verdict = run.config, run.verdict
    if status.state == "waiting":
        return f"{len(config.arms) * config.seeds} models are about to train on this computer."
    if status.is_live:
        return f"Training {len(config.arms) * config.seeds} models on this computer, right now."
    if verdict is None or verdict.outcome is None:
        return f"This run ended at step {status.step:,}, too early for a verdict."
    before, after = (f"{lines[arm][-1][1]:.1%}" for arm in (verdict.baseline, verdict.sampler))
    subject = f"{verdict.sampler.capitalize()} minibatches"
    if verdict.outcome in _EFFECTS:
        return f"{subject} {_EFFECTS[verdict.outcome]} accuracy from {before} to {after}."
    return f"{subject} reach {after} against {before}, which is too close to call."


def show_numbers(run: Run) -> None:
    gain = noise = time = "…"
    interval = "known at the last step"
    if verdict := run.verdict:
        time = f"{verdict.time_ratio:.1f}×"
        if verdict.variance_ratio is not None:
            noise = f"{verdict.variance_ratio:.0%}"
        if verdict.difference:
            gain, low, high = verdict.difference.points
            interval = f"95% interval {low} to {high}"
    numbers = [
        (gain, "points of accuracy", interval),
        (noise, "of the usual noise", "as estimator variance"),
        (time, "the training time", "rebuilds included"),
    ]
    html = "".join(
        f'<div><b>{value}</b><div>{words}<div class="aside">{explained(note)}</div></div></div>'
        for value, words, note in numbers
    )
    st.html(f'<div class="numbers">{html}</div>')


def provenance(run: Run, status: Status) -> str:
    if status.state == "waiting":
        return waiting_words(run)
    if status.is_live and status.step == 0:
        return "Live: preparing"
    if status.is_live:
        return f"Live: step {status.step:,} of {run.config.steps:,}"
    if status.error:
        return f"It failed. {status.error}"
    origin = "Recorded from a real run" if run.name == RECORDED else "Your run"
    return f"{origin}: {run.config.seeds} seeds in {status.seconds:.0f} s"
