"""What every section is made of: a remembered result, marked words and a row of panels."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.widgets.drawing import draw
from pages.widgets.text import heading
from vardass_engine.paper.statements import NOTES, STATEMENTS

if TYPE_CHECKING:
    from vardass_engine.charts.paper.panels import Panel
    from vardass_engine.paper.result import Progress, Result

_MARK_COLOURS = {"paper": "blue", "derived": "violet", "ours": "orange"}


def computed(key: Hashable, experiment: Callable[["Progress"], "Result"]) -> "Result":
    """It runs outside the cache, where it can show progress and any click stops it."""
    slot, bar = _slot(key), st.empty()
    if not slot:
        try:
            slot.append(experiment(lambda text, share: bar.progress(share, text)))
        finally:
            bar.empty()
    return slot[0]


def toolbar() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom")


def marked(text: str) -> str:
    """Our own Markdown, with badges for its marks."""
    for mark, colour in _MARK_COLOURS.items():
        text = text.replace(f"[{mark}]", f":{colour}-badge[{mark}]")
    return text


def explain(section: str) -> None:
    with st.container(key="statement"):
        st.markdown(marked((STATEMENTS | NOTES)[section]))


def show_panels(
    panels: Sequence["Panel"], size: str, cells: Sequence[DeltaGenerator] | None = None
) -> None:
    cells = cells or st.columns(len(panels), border=True)
    for cell, panel in zip(cells, panels, strict=True):
        with cell:
            heading(panel.title, panel.caption)
            draw(panel.figure, panel.name or panel.title, size)


@st.cache_resource(max_entries=64, show_spinner=False)
def _slot(key: Hashable) -> list["Result"]:
    return []
