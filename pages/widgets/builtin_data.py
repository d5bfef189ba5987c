"""Choosing among the data that ships with the app."""

import streamlit as st

from pages.widgets import workspace
from vardass_engine.data.builtin import DIGIT_PAIRS, DIGIT_SETS, MOONS

# label → default, largest value and step
_SLIDERS = {"Rotation (degrees)": (30, 180, 5), "Shift": (0.5, 3, 0.1), "Noise": (0.12, 0.5, 0.01)}


def choose_builtin() -> None:
    space, options = workspace.current(), [*DIGIT_PAIRS, MOONS]
    chosen = MOONS if space.moons else space.data
    st.session_state["builtin"] = chosen if chosen in options else None
    st.selectbox("Built-in data", options, None, _name, key="builtin", on_change=_choose)
    for (label, (_, most, step)), value in zip(_SLIDERS.items(), space.moons or (), strict=False):
        st.slider(label, 0.0, float(most), value, float(step), "%g", key=label, on_change=_choose)


def _name(option: str) -> str:
    if option == MOONS:
        return "Synthetic 2-D shift"
    return " → ".join(DIGIT_SETS[key].name for key in option.split("-"))


def _choose() -> None:
    chosen = st.session_state["builtin"]
    if chosen == MOONS:
        values = (st.session_state.get(label, default) for label, (default, *_) in _SLIDERS.items())
        chosen = "_".join([MOONS, *(f"{round(value, 2):g}" for value in values)])
    if chosen:
        workspace.change(data=chosen)
