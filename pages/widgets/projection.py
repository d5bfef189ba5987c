"""Where the rows lie on the map. PCA stands in until UMAP is ready."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import streamlit as st

from pages.widgets.features import Features
from pages.widgets.fields import setting_widget
from pages.widgets.loss import BY_KEY
from vardass_engine.exploring.view import View
from vardass_engine.projection.maps import place_of_map, request_umap
from vardass_engine.projection.plane import as_plane, framed, pca, turned_towards
from vardass_engine.projection.settings import MOST_NEIGHBOURS, UmapSettings
from vardass_engine.worker import WorkerError

POLL_SECONDS = 0.7


@dataclass(frozen=True, eq=False)
class Projection:
    points: np.ndarray  # (drawn rows, 2)
    words: str


def map_settings() -> UmapSettings | None:
    """None stands for PCA."""
    with st.popover("Map", icon=":material/map:"):
        kind = st.segmented_control(
            "Projection",
            ["UMAP", "PCA"],
            default="UMAP",
            required=True,
            key="projection",
            persist_state="session",
        )
        ask = partial(setting_widget, UmapSettings, disabled=kind == "PCA")
        settings = UmapSettings(
            ask("neighbours", max_value=MOST_NEIGHBOURS),
            ask("min_distance", max_value=1.0),
            ask("metric"),
        )
    return settings if kind == "UMAP" else None


def project(features: Features, settings: UmapSettings | None) -> Projection:
    view = features.view
    if view.features.shape[1] <= 2:
        return Projection(framed(as_plane(view.features[view.drawn])), "The features themselves")
    words = "PCA map"
    if settings is not None:
        if (points := _fitted(features, settings)) is not None:
            _map_ahead(features, settings)
            return Projection(points, "UMAP map")
        if failure := _failures().get((view.key, settings)):
            words = f"PCA map, since UMAP failed ({failure})"
        else:
            words = "PCA stands in while UMAP is fitted (the first fit also compiles it)"
            if ahead := _place(features, settings):
                words = f"PCA stands in while UMAP is queued, behind {ahead} other map"
                words += "s" * (ahead > 1)
            _await(features, settings, ahead)
    return Projection(_pca(view, features.anchor), words)


def _failures() -> dict[tuple[str, UmapSettings], str]:
    return st.session_state.setdefault("umap.failures", {})


def _fitted(features: Features, settings: UmapSettings) -> np.ndarray | None:
    """None while the fit is under way, or once it has failed; a failed one is not tried again."""
    fit = features.view.key, settings
    if fit in _failures():
        return None
    try:
        return _umap(features.view, features.anchor, settings)
    except WorkerError as error:
        _failures()[fit] = str(error)
        return None


def _umap(view: View, anchor: View | None, settings: UmapSettings) -> np.ndarray | None:
    if anchor is None:
        return request_umap(view.key, settings, lambda: view.features[view.drawn])
    start = _umap(anchor, None, settings)
    if start is None:
        return None
    return request_umap(view.key + anchor.key, settings, lambda: view.features[view.drawn], start)


def _map_ahead(features: Features, settings: UmapSettings) -> None:
    """Queue the other checkpoints' maps, once, so that scrubbing finds them ready."""
    last, queued = (
        features.anchor or features.view,
        st.session_state.setdefault("umap.queued", set()),
    )
    if (last.key, settings) not in queued:
        queued.add((last.key, settings))
        for view in features.upcoming:
            _umap(view(), last, settings)


def _place(features: Features, settings: UmapSettings) -> int:
    """In the queue. An anchor's map is fitted first."""
    key, anchor = features.view.key, features.anchor
    keys = [anchor.key, key + anchor.key] if anchor else [key]
    return max(place_of_map(own, settings) for own in keys)


@st.fragment(run_every=POLL_SECONDS)
def _await(features: Features, settings: UmapSettings, ahead: int) -> None:
    ended = _fitted(features, settings) is not None or (features.view.key, settings) in _failures()
    if ended or _place(features, settings) != ahead:
        st.rerun()


@st.cache_data(max_entries=32, hash_funcs=BY_KEY, show_spinner=False)
def _pca(view: View, anchor: View | None) -> np.ndarray:
    points = pca(view.features[view.drawn])
    return framed(points if anchor is None else turned_towards(points, _pca(anchor, None)))
