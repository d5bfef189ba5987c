"""A saved run played back. The browser animates it, so that no frame waits for the server."""

from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from pages.widgets.text import aside, notice
from vardass_engine.charts.colours import ARMS, CATEGORIES, DOMAINS, GREY
from vardass_engine.errors import InputError
from vardass_engine.runs.folder import Run
from vardass_engine.runs.replay import Film, mean_lines
from vardass_engine.worker import WorkerError

POLL_SECONDS = 1.5
STAND_IN = "PCA, while UMAP is fitted"
_TITLES = {
    "accuracy": "Target accuracy",
    "variance": "Estimator variance",
    "discrepancy": "Full-data discrepancy",
}
_SOURCES: dict[str, Any] = {
    kind: Path(__file__).with_suffix(f".{kind}").read_text("utf-8")
    for kind in ("html", "css", "js")
}


def show_replay(run: Run) -> None:
    if run.status().is_live:
        notice("This run is still training.", "It can be replayed once it has ended.")
        return
    metrics, config = run.metrics(), run.config
    if metrics["step"].nunique() < 2:
        notice("There is nothing to replay.", "The run ended before it had logged two steps.")
        return
    key = f"replay-{run.name}"
    arms = st.session_state.get(key, {}).get("arms") or [config.baseline, config.candidate]
    try:
        scene = _scene(run, arms)
    except InputError as error:
        scene = {"maps": []}
        notice("The curves replay without the maps.", str(error))
    curves = [
        {"title": title, "percent": metric == "accuracy", "lines": lines}
        for metric, title in _TITLES.items()
        if (lines := mean_lines(metrics, metric))
    ]
    data = scene | {
        "last": int(metrics["step"].max()),
        "steps": config.steps,
        "arms": [[arm, ARMS[arm]] for arm in config.arms],
        "curves": curves[:2],
    }
    # Registering the same sources again is free, and each runtime needs its own registration.
    st.components.v2.component("replay", **_SOURCES)(key=key, data=data, on_arms_change=_redraw)
    if caption := _caption(run, scene):
        aside(*caption)
    if run.verdict and run.verdict.diverged:
        aside("An arm's curves end where it diverged, and its map stays at its last sound model.")
    if waiting := [drawn["arm"] for drawn in scene["maps"] if drawn["kind"] == STAND_IN]:
        _await(run, waiting)


def _redraw() -> None:
    """A component's state is kept only if it has a callback, and the rerun does the work."""


def _scene(run: Run, arms: list[str]) -> dict[str, Any]:
    films = [_film(run, arm) for arm in arms]
    if not all(film.checkpoints for film in films):
        raise InputError("The run has no saved model of these arms.")
    (names, numbers), maps = films[0].classes, []
    for film in films:
        points, kind = _maps(film)
        frames = np.rint(points * 1000).astype(int).reshape(len(points), -1).tolist()
        maps.append({"arm": film.arm, "kind": kind, "at": [*film.checkpoints], "frames": frames})
    sizes = [len(rows) for rows in films[0].rows.values()]
    by_class = [[name, CATEGORIES[i % len(CATEGORIES)]] for i, name in enumerate(names)]
    colourings = {
        "domain": {"key": [*DOMAINS.items()], "of": np.repeat([0, 1], sizes).tolist()},
        "class": {
            "key": by_class + [["no label", GREY]] * bool((numbers < 0).any()),
            "of": np.where(numbers < 0, len(names), numbers).tolist(),
        },
    }
    return {"maps": maps, "sizes": sizes, "colourings": colourings}


def _film(run: Run, arm: str) -> Film:
    return _kept_film(run.folder, arm, list(run.checkpoints(arm)))


@st.cache_resource(max_entries=12, show_spinner=False)
def _kept_film(folder: Path, arm: str, steps: list[int]) -> Film:
    """The steps renew the cache when a run has been resumed."""
    return Film(Run(folder), arm)


def _maps(film: Film) -> tuple[np.ndarray, str]:
    """A UMAP fit that has failed is not tried again."""
    failed = st.session_state.setdefault("replay.failed", set())
    with st.spinner("Applying the checkpoints"):
        try:
            if film.key not in failed and (points := film.umap_maps()) is not None:
                return points, "UMAP"
        except WorkerError:
            failed.add(film.key)
        return film.pca_maps, "PCA, since UMAP failed" if film.key in failed else STAND_IN


@st.fragment(run_every=POLL_SECONDS)
def _await(run: Run, arms: list[str]) -> None:
    if all(_maps(_film(run, arm))[1] != STAND_IN for arm in arms):
        st.rerun()


def _caption(run: Run, scene: dict[str, Any]) -> list[str]:
    config = run.config
    words = [f"Curves are means over {config.seeds} seeds."] * (config.seeds > 1)
    if scene["maps"]:
        steps, (source, target) = scene["maps"][0]["at"], scene["sizes"]
        words += [
            f"Maps show seed {config.first_seed}'s features of {source:,} source rows (the pale",
            f"dots) and {target:,} target rows,",
            f"gliding between {len(steps)} checkpoints."
            if len(steps) > 1
            else f"at step {steps[0]:,}. That is the only checkpoint, so they stay still.",
        ]
    return words
