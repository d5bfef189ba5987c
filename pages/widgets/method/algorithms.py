"""Algorithms 1 and 2 a step at a time, and the ablations side by side."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from pages.widgets.fields import setting_widget
from pages.widgets.method.parts import computed, show_panels, toolbar
from vardass_engine.charts.paper.steps import ablation_panels, round_panels, turn_panels
from vardass_engine.paper import VARIANT_NAMES, stepping
from vardass_engine.paper.plane import MAX_STRATA, Plane
from vardass_engine.paper.result import Result


def algorithm_1(section: str) -> Result:
    with toolbar():
        plane = _plane()
        method = st.selectbox(
            "Variant",
            VARIANT_NAMES,
            format_func=VARIANT_NAMES.__getitem__,
            key="plane.method",
            help="The paper's algorithm, or one of its three ablations.",
            width=160,
            persist_state="session",
        )
    result = _rounds(plane, method)
    history = result.tables["rounds"]
    kept = history["round"][history["kept"]].tolist()
    number = _stepper("Round", len(history), 1, f"{plane}{method}", "Best round", kept)
    show_panels(round_panels(result, number), "pair")
    return result


def algorithm_2(section: str) -> Result:
    with toolbar():
        plane = _plane()
        rounds = _rounds(plane, "paper").tables["rounds"]["round"].tolist()
        round_ = st.selectbox("Round of Algorithm 1", rounds, width=160)
    result = computed((section, plane, round_), lambda _: stepping.algorithm_2(plane, round_))
    turns = result.tables["turns"]
    diverted = turns["turn"][turns["stratum"] != turns["nearest"]].tolist()
    start = stepping.telling_turn(turns)
    number = _stepper("Row", len(turns), start, f"{plane}{round_}", "Next detour", diverted)
    show_panels(turn_panels(result, number), "pair")
    return result


def ablations(section: str) -> Result:
    with toolbar():
        plane = _plane()
    result = computed((section, plane), lambda progress: stepping.ablations(plane, progress))
    show_panels(ablation_panels(result), "curve")
    return result


def _plane() -> Plane:
    shapes: dict[str, dict[str, Any]] = {
        "shape": {"width": 180},
        "strata": {"width": 130, "max_value": MAX_STRATA},
        "discrepancy": {"width": 120},
        "seed": {"width": 130},
    }
    return Plane(
        **{
            name: setting_widget(Plane, name, f"plane.{name}", **own)
            for name, own in shapes.items()
        }
    )


def _rounds(plane: Plane, method: str) -> Result:
    return computed((plane, method), lambda _: stepping.algorithm_1(plane, method))


def _stepper(label: str, last: int, start: int, of: str, jump: str, stops: Sequence[int]) -> int:
    """A slider from 1 to `last`, which starts afresh with each `of`. `jump` visits the `stops`."""
    key = f"step.{label}.{of}"
    now = st.session_state.setdefault(key, start)
    stop = next((stop for stop in stops if stop > now), stops[0] if stops else now)
    moves = {
        "Back": (now > 1, lambda at: at - 1, "chevron_left"),
        "Step": (now < last, lambda at: at + 1, "chevron_right"),
        jump: (stop != now, lambda _: stop, "keyboard_double_arrow_right"),
    }

    def move(name: str) -> None:
        st.session_state[key] = min(max(moves[name][1](st.session_state[key]), 1), last)

    with st.container(horizontal=True, vertical_alignment="center"):
        for name, (possible, _, icon) in moves.items():
            st.button(
                name,
                icon=f":material/{icon}:",
                type="primary" if name == "Step" else "secondary",
                disabled=not possible,
                on_click=move,
                args=[name],
            )
        st.space("xsmall")
        return st.slider(label, 1, last, key=key, label_visibility="collapsed")
