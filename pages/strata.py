"""What are the strata, and what does a minibatch look like?"""

import streamlit as st

from pages.widgets import workspace
from pages.widgets.explorer import explore
from pages.widgets.features import chosen_features, feature_choice
from pages.widgets.loss import strata_settings, stratification
from pages.widgets.minibatch import draw_minibatches
from pages.widgets.projection import map_settings, project
from pages.widgets.scene import make_scene
from pages.widgets.side_by_side import compare_settings
from pages.widgets.text import lead

EXPLORE, MINIBATCH, COMPARE = VIEWS = ("Explore", "Draw a minibatch", "Compare settings")

space = workspace.current()
finding = st.container()
with st.container(horizontal=True, vertical_alignment="bottom"):
    shown = st.segmented_control(
        "View",
        VIEWS,
        default=EXPLORE,
        required=True,
        key="view",
        label_visibility="collapsed",
        persist_state="session",
    )
    st.space("stretch")
    choice, settings, umap = feature_choice(space), strata_settings(), map_settings()
with st.container(gap=None):
    features = chosen_features(space, choice)
    strata = stratification(features.view, settings)
body = st.container()
scene = make_scene(space.data_hash, strata, project(features, umap))

with finding:
    share = f"{strata.share_of_uniform:.0%} of a uniform batch's variance"
    lead(
        f"One row from each of {settings.k} strata gives {share}."
        if strata.uniform_variance
        else f"A batch of {settings.k} has no variance here for strata to remove.",
        f"Each domain of {space.dataset.name} is split into strata of similar rows,",
        f"on {features.words} and for {settings.loss.label}.",
    )
with body:
    if shown == EXPLORE:
        explore(scene)
    elif shown == MINIBATCH:
        draw_minibatches(scene)
    elif shown == COMPARE:
        compare_settings(scene, settings)
