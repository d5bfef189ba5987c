"""The variance lab's measurements, cached, and the panels that show them."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.drawing import draw
from pages.widgets.features import BRIEF, Features
from pages.widgets.loss import BY_KEY, StrataSettings, domains_of, fitted, strata_settings
from pages.widgets.text import aside, heading
from pages.widgets.workspace import Workspace
from vardass_engine.charts import noise
from vardass_engine.exploring import diagnosis, precision
from vardass_engine.exploring.staleness import staleness
from vardass_engine.exploring.view import View
from vardass_engine.sampling import BASELINE, DIAGNOSED, OPTIONAL
from vardass_engine.sampling.notes import notes_on
from vardass_engine.sampling.planning import make_sampler
from vardass_engine.training.brief import SNAPSHOT_ROWS, STEPS
from vardass_engine.training.requirements import can_train
from vardass_engine.variance.curves import PLAN_STEPS, VarianceCurves
from vardass_engine.variance.estimates import BatchEstimates
from vardass_engine.variance.gradients import GradientErrors

_BY_VIEW: dict[Any, Any] = {Features: lambda features: features.view.key}


@dataclass(frozen=True)
class Lab(StrataSettings):
    samplers: tuple[str, ...]  # beside uniform and stratified


def lab_settings(space: Workspace) -> Lab:
    """Call it in a horizontal container."""
    strata = strata_settings()
    with st.popover("Samplers", icon=":material/casino:"):
        chosen = st.pills(
            "Measured beside uniform and stratified",
            OPTIONAL,
            selection_mode="multi",
            default=DIAGNOSED,
            key="diagnosed",
            help="ordered needs a target.",
            persist_state="session",
        )
    usable = (n for n in chosen if space.dataset.target or not make_sampler(n, 1, 0).needs_pair)
    return Lab(**vars(strata), samplers=tuple(sorted(usable, key=OPTIONAL.index)))


def curves_of(view: View, settings: Lab) -> VarianceCurves:
    """It runs outside the cache, where it can show progress and any click stops it."""
    domains, bar = domains_of(view, settings.loss, settings.method), st.empty()
    curves = diagnosis.curves_around(
        domains, settings.k, settings.samplers, lambda text, share: bar.progress(share, text)
    )
    bar.empty()
    return curves


def curve_panel(view: View, curves: VarianceCurves, settings: Lab) -> None:
    exact_rows = domains_of(view, settings.loss, settings.method).exact_rows
    exact = "Exact."
    if set(curves.variance) & set(OPTIONAL):
        exact = f"Exact for uniform and stratified, and otherwise over {PLAN_STEPS} batches."
    heading(
        "Variance against batch size",
        "Of a batch's mean embedding.",
        precision.of_curves(curves, exact_rows) or exact,
        *notes_on(curves.variance),
    )
    draw(
        noise.variance_by_size(diagnosis.curve_table(curves)),
        "Variance against batch size",
        "panel",
    )


def estimate_panel(view: View, settings: Lab) -> None:
    title = "Minibatch estimates of the loss"
    if "target" not in view.spans:
        heading(title, "The loss compares two domains, and this data has one.")
        return
    estimates = _estimates(view, settings)
    values = {name: own.values for name, own in estimates.samplers.items()}
    full = f"the full-data value of {precision.full_value(estimates)}"
    heading(title, f"{len(values[BASELINE])} batches each, against {full}.")
    figure = noise.histograms(values, "Loss on one batch", estimates.full_value, "full data")
    draw(figure, "Histograms of minibatch losses", "strip")
    table = diagnosis.estimate_table(estimates).set_axis(
        ["Sampler", "Bias", "Variance", "RMSE"], axis=1
    )
    st.table(table.set_index("Sampler").map("{:.3g}".format), border="horizontal")


def gradient_panel(space: Workspace, features: Features, settings: Lab) -> GradientErrors | None:
    heading(
        "Gradient error", "A batch's gradient against the full data's, over the network's weights."
    )
    if features.model is None or space.dataset.target is None:
        _offer_training(space, "Gradients need a network and a target.", "gradients")
        return None
    # Through an image network it takes minutes on a CPU.
    if features.model.architecture.takes_images and not st.toggle("Measure it (slow with images)"):
        return None
    errors = _gradients(space, features, settings)
    draw(noise.gradient_bars(diagnosis.gradient_table(errors)), "Gradient errors", "panel")
    if caveat := precision.of_gradients(errors):
        aside(caveat)
    return errors


def staleness_panel(space: Workspace, features: Features, settings: Lab) -> None:
    title = "How fast strata go stale"
    if features.training is None:
        heading(title, "Features move in training, and strata are rebuilt every T steps.")
        _offer_training(space, "This is measured during a brief training.", "staleness")
        return
    heading(
        title,
        f"Averaged over the rebuilds of {STEPS} steps, on up to {SNAPSHOT_ROWS:,} rows a domain.",
        "A longer T can also start higher, since its strata come from a less trained network.",
    )
    draw(
        noise.staleness_curves(_staleness(features, settings)),
        "Variance by steps since the rebuild",
        "panel",
    )


def training_button(key: str, label: str = "Train briefly", *, primary: bool = False) -> None:
    st.button(
        label,
        f"brief.{key}",
        icon=":material/bolt:",
        type="primary" if primary else "secondary",
        on_click=st.session_state.update,
        args=[{"features": BRIEF}],
    )


def _offer_training(space: Workspace, why: str, key: str) -> None:
    if can_train(space.dataset):
        training_button(key)
    else:
        aside(why, "Training needs a labelled source and a target.")


@st.cache_resource(max_entries=16, hash_funcs=BY_KEY, show_spinner="Drawing batches")
def _estimates(view: View, settings: Lab) -> BatchEstimates:
    domains = domains_of(view, settings.loss, settings.method)
    return BatchEstimates.measure(domains, settings.k, samplers=settings.samplers)


@st.cache_resource(max_entries=16, hash_funcs=_BY_VIEW, show_spinner="Measuring gradients")
def _gradients(space: Workspace, features: Features, settings: Lab) -> GradientErrors:
    assert features.model is not None
    loss = fitted(features.view, settings.loss)
    return diagnosis.model_gradient_errors(
        features.model, space.dataset, settings.k, loss, settings.method, samplers=settings.samplers
    )


@st.cache_resource(max_entries=16, hash_funcs=_BY_VIEW, show_spinner="Ageing the strata")
def _staleness(features: Features, settings: Lab) -> pd.DataFrame:
    assert features.training is not None
    return staleness(
        features.training.snapshots, settings.k, settings.loss.build(), settings.method
    )
