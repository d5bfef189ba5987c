"""What did you make of my files?"""

import streamlit as st

from pages.widgets import workspace
from pages.widgets.builtin_data import choose_builtin
from pages.widgets.fields import setting_widget
from pages.widgets.own_data import load_own
from pages.widgets.own_model import load_own_model
from pages.widgets.preview import preview
from pages.widgets.text import lead
from vardass_engine.errors import InputError
from vardass_engine.paths import is_owner
from vardass_engine.training.config import Config
from vardass_engine.training.requirements import target_to_adapt_to

space = workspace.current()
dataset = space.dataset
try:
    target = target_to_adapt_to(dataset)
except InputError as error:
    lead(f"{dataset.name} is ready to explore.", str(error))
else:
    lead(
        f"{dataset.name} is ready to explore and to train on.",
        "A model learns from the labelled source, and adapts to the target without its labels.",
        "Those only score it." if target.classes else "It has none, so accuracy cannot be scored.",
    )

choosing, showing = st.columns([2, 3], gap="large")
with showing:
    preview(dataset, space.data_hash)
    with st.container(horizontal=True, horizontal_alignment="right"):
        st.page_link("pages/strata.py", label="Explore the strata", icon=":material/scatter_plot:")
        st.page_link("pages/train.py", label="Compare samplers", icon=":material/model_training:")

with choosing:
    origins = ["Built-in", "Upload", *(["Local path"] if is_owner() else [])]
    origin = st.segmented_control(
        "Data from",
        origins,
        default="Upload" if dataset.columns else "Built-in",
        required=True,
        key="origin",
        label_visibility="collapsed",
        width="stretch",
        persist_state="session",
    )
    if origin == "Built-in":
        choose_builtin()
    else:
        load_own(by_path=origin == "Local path")
    with st.container(horizontal=True):
        for name in space.preparation:
            setting_widget(
                Config(**space.preparation),
                name,
                on_change=lambda name=name: workspace.change(**{name: st.session_state[name]}),
            )
    with st.expander("Your own model", expanded=bool(space.model)):
        load_own_model()
