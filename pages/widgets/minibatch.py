"""A uniform and a stratified batch side by side, and their errors as draws add up."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets.drawing import draw
from pages.widgets.scene import Scene
from pages.widgets.text import aside, heading, notice
from vardass_engine.charts.maps import batch_map
from vardass_engine.charts.noise import histograms
from vardass_engine.data.files.names import counted
from vardass_engine.exploring.minibatches import DRAWS, Batches, draw_batches
from vardass_engine.randomness import sample_rows, stream

BACKGROUND_ROWS = 3000
_HOW = {"uniform": "rows at random", "stratified": "one row from each stratum"}


@st.fragment
def draw_minibatches(scene: Scene) -> None:
    strata = scene.strata
    if strata.uniform_variance == 0:
        notice("Every batch is already exact.", "If it holds every row, try a smaller batch size.")
        return
    if st.session_state.get("minibatches.of") is not strata:
        with st.spinner("Drawing batches"):
            batches = draw_batches(strata)
        st.session_state.update({"minibatches.of": strata, "minibatches": batches, "draws": 1})
    batches, draws = st.session_state["minibatches"], st.session_state["draws"]

    *maps, tally = st.columns(3, border=True)
    for column, (sampler, own) in zip(maps, batches.items(), strict=True):
        with column:
            _show_batch(scene, sampler, own, draws - 1)
    with tally:
        errors = {sampler: np.sqrt(own.errors) for sampler, own in batches.items()}
        typical = ", ".join(f"{name} {own[:draws].mean():.3g}" for name, own in errors.items())
        heading(f"Errors after {counted(draws, 'draw')}", f"On average: {typical}.")
        figure = histograms(errors, "Distance from the full data", 0, "no error", draws)
        draw(figure, "Histograms of the batches' errors", "tally")
        with st.container(horizontal=True):
            _draw_button("Draw again", draws + 1, type="primary", disabled=draws == DRAWS)
            _draw_button("Draw 50", draws + 50, disabled=draws == DRAWS)
            _draw_button("Reset", 1, type="tertiary")
    aside(
        "Large marks are the batch (● source, ▲ target), and their area is their weight.",
        "Red rows lie in strata that the batch missed. The error is the distance between the",
        "batch's mean embedding and that of all rows.",
        f"{scene.projection.words}.",
    )


def _draw_button(label: str, total: int, **options: Any) -> None:
    st.button(label, on_click=lambda: st.session_state.update(draws=min(total, DRAWS)), **options)


def _show_batch(scene: Scene, sampler: str, batches: Batches, turn: int) -> None:
    strata, missed = scene.strata, batches.missed(turn, scene.strata)
    heading(
        f"{sampler.capitalize()}: {_HOW[sampler]}",
        f"Missed {len(missed)} of {len(strata.table)} strata.",
        f"Error {np.sqrt(batches.errors[turn]):.3g}.",
    )
    shown = sample_rows(len(strata.view.drawn), BACKGROUND_ROWS, stream(0, "background"))
    rows = pd.DataFrame(scene.projection.points[shown], columns=["x", "y"])
    rows["missed"] = np.isin(strata.of_row[strata.view.drawn[shown]], missed)
    batch = scene.placed(batches.rows[turn]).assign(weight=batches.weights[turn])
    batch["area"] = batch["weight"] * batch.groupby("domain")["weight"].transform("size")
    draw(batch_map(rows, batch, sampler), f"A {sampler} batch on the map", "batch")
