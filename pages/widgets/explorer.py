"""The map with its linked table. A click, a brush or a search picks rows to look at."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st

from pages.widgets import details
from pages.widgets.drawing import draw
from pages.widgets.scene import Scene, colour_name
from pages.widgets.text import aside
from vardass_engine.charts.maps import BRUSH, PICK, Colouring, point_map
from vardass_engine.exploring.selection import neighbours_of, search, within
from vardass_engine.exploring.stratification import Stratification

NEIGHBOURS = 10


@dataclass(frozen=True, eq=False)
class Focus:
    """At most one of these is set."""

    row: int | None = None
    stratum: tuple[Stratification, int] | None = None  # a number means nothing in other strata
    rows: np.ndarray | None = None
    words: str = ""  # how `rows` were picked


@dataclass
class Explorer:
    """One session's state. A picked row or region stays picked while its features change."""

    data_hash: str
    focus: Focus = field(default_factory=Focus)
    last_event: dict[str, Any] = field(default_factory=dict)
    # Widgets keep a stale selection, so each is made anew when the focus comes from elsewhere.
    resets: dict[str, int] = field(default_factory=lambda: dict.fromkeys(["map", "table"], 0))

    def key(self, widget: str) -> str:
        return f"explorer.{widget}.{self.data_hash}.{self.resets[widget]}"

    def look_at(self, focus: Focus, origin: str | None = None) -> None:
        self.focus = focus
        if origin != "table":
            self.resets["table"] += 1
        if origin != "map" and any(self.last_event.values()):
            self.resets["map"] += 1
            self.last_event = {}
        if origin != "search":
            st.session_state["search"] = ""


@st.fragment
def explore(scene: Scene) -> None:
    state = st.session_state.get("explorer")
    if state is None or state.data_hash != scene.data_hash:
        state = st.session_state["explorer"] = Explorer(scene.data_hash)
        st.session_state["search"] = ""
    listing, canvas, panel = st.columns([11, 22, 13])
    with listing:
        by = st.selectbox(
            "Colour by",
            scene.colour_choices,
            format_func=colour_name,
            key="colour",
            persist_state="session",
        )
        with st.container(key="size-table"):
            _strata_table(state, scene)
    with panel:
        st.text_input(
            "Search",
            key="search",
            placeholder="Search by id or label",
            icon=":material/search:",
            label_visibility="collapsed",
            persist_state="session",
            on_change=_search,
            args=(state, scene),
        )
        with st.container(border=True, key="details", gap=None):
            lit, marked = _show_focus(state, scene)
    with canvas:
        table, colouring = scene.coloured(by)
        rings = scene.placed(np.array(list(marked), int))[["x", "y"]].assign(
            size=list(marked.values())
        )
        with st.container(border=True):
            draw(
                point_map(table.assign(lit=table["row"].isin(lit)), colouring, rings),
                "Map of the rows",
                "map",
                key=state.key("map"),
                on_select=lambda: _on_map(state, scene),
                selection_mode=[PICK, BRUSH],
            )
        named = by == "stratum" or colouring != Colouring()
        aside(scene.caption, "" if named else "There are too many values for a legend.")


def _show_focus(state: Explorer, scene: Scene) -> tuple[np.ndarray, dict[int, float]]:
    """Describe the focus, and return the rows to keep lit and the ring sizes of those to mark."""
    focus, strata, marked = state.focus, scene.strata, {}
    stratum = None if focus.row is None else int(strata.of_row[focus.row])
    if focus.stratum and focus.stratum[0] is strata:
        stratum = focus.stratum[1]
    rows = focus.rows if stratum is None else strata.members(stratum)
    if rows is None:
        details.of_nothing()
        details.export(scene, np.arange(len(scene.rows)))
        return strata.view.drawn, {}
    if focus.row is not None:
        found = neighbours_of(strata.view, focus.row, NEIGHBOURS)
        details.of_row(scene, focus.row, found)
        marked = {row: 70.0 for near in found.values() for row in near} | {focus.row: 330.0}
    if stratum is None:
        details.of_rows(scene, rows, focus.words)
        marked = dict.fromkeys(rows, 120.0) if len(rows) <= NEIGHBOURS else {}
    else:
        details.of_stratum(scene, stratum)
    with st.container(horizontal=True):
        details.export(scene, rows)
        st.button(
            "Clear",
            icon=":material/close:",
            type="tertiary",
            on_click=state.look_at,
            args=[Focus()],
        )
    return np.union1d(rows, list(marked)), marked


def _strata_table(state: Explorer, scene: Scene) -> None:
    strata, key = scene.strata, f"{state.key('table')}.{id(scene.strata)}"
    table = strata.table[["stratum", "size"]].assign(share=100 * strata.shares)
    if "label" in scene.rows:
        table["class"] = scene.main_classes

    def pick() -> None:
        cells = st.session_state[key]["selection"]["cells"]
        state.look_at(Focus(stratum=(strata, cells[0][0]) if cells else None), "table")

    column = st.column_config.Column
    st.dataframe(
        table,
        hide_index=True,
        height="stretch",
        row_height=28,
        key=key,
        on_select=pick,
        selection_mode="single-cell",
        column_config={
            "stratum": column("Stratum", width=62, help="S is the source, and T the target."),
            "size": column("Rows", width=52),
            "share": st.column_config.NumberColumn(
                "Variance", width=68, format="%.1f%%", help="Its share of a batch's variance."
            ),
            "class": column("Class", width=84, help="The commonest class, after its share."),
        },
    )


def _on_map(state: Explorer, scene: Scene) -> None:
    event = dict(st.session_state[state.key("map")]["selection"])
    region, picked = event.get(BRUSH), event.get(PICK)
    if region and region != state.last_event.get(BRUSH):
        rows = within(scene.strata.view, scene.projection.points, region["x"], region["y"])
        focus = Focus(rows=rows, words="drawn in the region")
    else:
        focus = Focus(row=picked[0].get("row") if picked else None)
    state.last_event = event
    state.look_at(focus, "map")


def _search(state: Explorer, scene: Scene) -> None:
    text = st.session_state["search"].strip()
    rows = search(scene.rows, text) if text else None
    if rows is not None and len(rows) == 1:
        state.look_at(Focus(row=int(rows[0])), "search")
    else:
        state.look_at(Focus(rows=rows, words=f"found for {text!r}"), "search")
