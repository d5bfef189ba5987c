"""Two settings' strata on the same map."""

import streamlit as st

from pages.widgets.drawing import draw
from pages.widgets.loss import StrataSettings, strata_settings, stratification
from pages.widgets.scene import Scene, make_scene
from pages.widgets.text import aside, heading
from vardass_engine.charts.maps import point_map


def compare_settings(scene: Scene, settings: StrataSettings) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="right"):
        aside("The controls above set the left map, and these set the right one.")
        other = strata_settings("other.", k=64)
    second = make_scene(scene.data_hash, stratification(scene.strata.view, other), scene.projection)
    for side, column, own, shown in zip(
        ("left", "right"),
        st.columns(2, border=True),
        (settings, other),
        (scene, second),
        strict=True,
    ):
        with column:
            strata, sizes = shown.strata, shown.strata.table["size"]
            heading(
                str(own),
                f"Variance {strata.variance:.3g},",
                f"{strata.share_of_uniform:.0%} of a uniform batch's.",
                f"Strata hold {sizes.min():,} to {sizes.max():,} rows.",
            )
            draw(point_map(*shown.coloured("stratum")), f"Strata on the {side}", "pair")
    aside(scene.caption)
