"""How noisy is my loss, and what would each sampler buy?"""

import streamlit as st

from pages.widgets import noise, workspace
from pages.widgets.features import chosen_features, feature_choice
from pages.widgets.text import lead, notice
from vardass_engine.sampling import STRATIFIED
from vardass_engine.training.requirements import can_train
from vardass_engine.variance.advice import recommend

space = workspace.current()
finding = st.container()
toolbar = st.container(horizontal=True, vertical_alignment="bottom")
with toolbar:
    choice, settings = feature_choice(space), noise.lab_settings(space)
with st.container(gap=None):
    features = chosen_features(space, choice)
    curves = noise.curves_of(features.view, settings)
with finding:
    lead(
        curves.sentence(STRATIFIED, settings.k),
        f"Measured for {space.dataset.name}, on {features.words} and for {settings.loss.label}.",
    )
if features.model is None and can_train(space.dataset):
    with toolbar:
        noise.training_button("toolbar", "Diagnose on briefly trained features", primary=True)

recommendation = st.container()
panels = [*st.columns(2, border=True), *st.columns(2, border=True)]
with panels[0]:
    noise.curve_panel(features.view, curves, settings)
with panels[1]:
    noise.estimate_panel(features.view, settings)
with panels[2]:
    gradients = noise.gradient_panel(space, features, settings)
with recommendation:
    advice = recommend(curves, settings.k, gradients, trained=features.model is not None)
    notice(advice.headline, *advice.reasons[1:], advice.caveat)
with panels[3]:
    noise.staleness_panel(space, features, settings)
