"""The theorems beside their checks, and the five figures."""

import streamlit as st

from pages.widgets import workspace
from pages.widgets.features import chosen_features, feature_choice
from pages.widgets.fields import setting_widget
from pages.widgets.method.parts import computed, explain, show_panels, toolbar
from vardass_engine.charts.paper.sections import FIXED, PANELS
from vardass_engine.paper import SAMPLE_ROWS, batch_sizes, rebuilds
from vardass_engine.paper.result import Result
from vardass_engine.strata.paper import MAX_ROWS
from vardass_engine.training.config import Config
from vardass_engine.variance.settings import LossSettings


def theorem(section: str) -> Result:
    result = computed(section, FIXED[section])
    check, *others = PANELS[section](result)
    statement, beside = st.columns(2, border=True)
    with statement:
        explain(section)
    show_panels([check], "panel", [beside])
    widths = [1.5, 1, 1] if len(others) == 3 else len(others)
    show_panels(others, "panel", st.columns(widths, border=True))
    return result


def fixed_figure(section: str) -> Result:
    result = computed(section, FIXED[section])
    panels = PANELS[section](result)
    show_panels(panels, "batch" if len(panels) == 2 else "pair")
    return result


def figure_4(section: str) -> Result:
    space = workspace.current()
    with toolbar():
        choice, loss = feature_choice(space), _loss()
        rows = st.number_input(
            "Rows a domain",
            2 * batch_sizes.SIZES[0],
            MAX_ROWS,
            SAMPLE_ROWS,
            step=500,
            key="paper.rows",
            help="Larger domains are sampled. Time and memory grow with the square of this.",
            width=160,
            persist_state="session",
        )
    with st.container(gap=None):
        features = chosen_features(space, choice)
    view, data = features.view, f"{space.dataset.name}, on {features.words}"
    result = computed(
        (section, view.key, data, loss, rows),
        lambda progress: batch_sizes.figure_4(view, data, loss, rows, progress),
    )
    show_panels(PANELS[section](result), "pair")
    return result


def figure_5(section: str) -> Result:
    space = workspace.current()
    with toolbar():
        k, loss = setting_widget(Config, "batch_size", width=130), _loss()
    result = computed(
        (section, space.data_hash, *space.preparation.values(), loss, k),
        lambda progress: rebuilds.figure_5(space.dataset, loss, k, progress, **space.preparation),
    )
    show_panels(PANELS[section](result), "pair")
    return result


def _loss() -> LossSettings:
    return LossSettings(setting_widget(LossSettings, "discrepancy", width=120))
