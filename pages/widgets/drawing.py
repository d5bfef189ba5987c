"""Putting a figure on the page."""

from typing import TYPE_CHECKING, Any

import streamlit as st

if TYPE_CHECKING:
    from vardass_engine.charts.figure import Figure


def draw(figure: "Figure", description: str, height: int, **options: Any) -> None:
    """`description` is read out by screen readers."""
    spec = figure.spec() | {"usermeta": {"embedOptions": {"renderer": "canvas"}}}
    st.vega_lite_chart(spec=spec, width="stretch", height=height, alt=description, **options)
