"""One section of the Method page: its finding, its own controls and charts, and its files."""

import streamlit as st

from pages.widgets.method import algorithms, experiments
from pages.widgets.method.parts import explain, marked
from pages.widgets.text import lead
from vardass_engine.charts.paper.files import section_archive
from vardass_engine.errors import InputError
from vardass_engine.paper import section_title
from vardass_engine.paper.statements import MARKS

_BODIES = {
    "algorithm-1": algorithms.algorithm_1,
    "algorithm-2": algorithms.algorithm_2,
    "ablations": algorithms.ablations,
    **dict.fromkeys(("theorem-1", "theorem-2", "theorem-3"), experiments.theorem),
    **dict.fromkeys(("figure-1", "figure-2", "figure-3"), experiments.fixed_figure),
    "figure-4": experiments.figure_4,
    "figure-5": experiments.figure_5,
}


def show_section(section: str) -> None:
    finding, body = st.container(), _BODIES[section]
    try:
        result = body(section)
    except InputError as error:
        with finding:
            lead(f"{section_title(section)} cannot be drawn for this data.", str(error))
        explain(section)
        return
    with finding:
        lead(result.finding, result.data, result.setup)
    if body is not experiments.theorem:  # which stands beside its check
        explain(section)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.download_button(
            "Picture and data",
            lambda: section_archive(section, result),
            f"{section}.zip",
            help="SVG, PNG and CSV. `vardass paper --out FOLDER` writes them for every section.",
            on_click="ignore",
            icon=":material/download:",
        )
        key = " ".join(f"[{mark}] {meaning}." for mark, meaning in MARKS.items())
        st.caption(f"After Napoli and White, arXiv 2512.05226. {marked(key)}")
