"""Choosing what to sweep, and its values."""

import streamlit as st

from pages.widgets.link_values import sweep_values
from vardass_engine.studies.grid import SWEPT, Swept


def swept_setting() -> Swept:
    name = st.segmented_control(
        "Sweep",
        SWEPT,
        default="lambda_",
        required=True,
        format_func=lambda name: SWEPT[name].symbol,
        key="over",
        help="\n".join(f"- {swept.title}" for swept in SWEPT.values()),
        persist_state="session",
    )
    return SWEPT[name]


def typed_values(swept: Swept) -> str:
    key, offered = sweep_values()
    return st.text_input(
        f"Values of {swept.symbol}",
        offered,
        key=key,
        help="Separated by commas or spaces. Each is one comparison.",
        width=155 if swept.whole else 185,
        persist_state="session",
    )
