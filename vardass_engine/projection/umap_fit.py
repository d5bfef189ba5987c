"""Fitting UMAP. Importing it compiles for a minute on a fresh install, so a worker does this."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from vardass_engine.projection.neighbours import nearest
from vardass_engine.projection.plane import framed, pca, turned_towards
from vardass_engine.projection.settings import UmapSettings
from vardass_engine.storage import write_array

MIN_DISTINCT_ROWS = 8
# Fewer and stronger repulsions, in short steps, keep neighbourhoods as well as umap-learn's
# defaults do in a fifth of the work.
LAYOUT = {
    "n_epochs": 120,
    "learning_rate": 0.5,
    "negative_sample_rate": 3,
    "repulsion_strength": 4.0,
}
# Small, slow steps from an earlier map keep the two aligned; starting from it is not enough.
ALIGNED = {"n_epochs": 100, "learning_rate": 0.2}


def fit_umap(
    features: np.ndarray, settings: UmapSettings, anchor: np.ndarray | None = None
) -> np.ndarray:
    """`(n, d) → (n, 2)`, facing the same way as PCA does or as `anchor`, a map of the same rows."""
    import umap

    reference = pca(features) if anchor is None else anchor
    # Duplicates scatter or hang the fit, so each is placed once.
    _, first, copies = np.unique(features, axis=0, return_index=True, return_inverse=True)
    if len(first) < MIN_DISTINCT_ROWS:
        return framed(pca(features))
    distinct, count = features[first], min(settings.neighbours, len(first) - 1)
    numbers, distances = nearest(distinct, distinct, count, settings.metric)
    distances[:, 0] = 0
    layout = umap.UMAP(
        n_neighbors=count,
        min_dist=settings.min_distance,
        metric=settings.metric,
        precomputed_knn=(numbers, distances),
        compatibility_layout=True,
        random_state=0,
        n_jobs=1,  # more threads are many times slower while another core is busy
        **(LAYOUT if anchor is None else LAYOUT | ALIGNED | {"init": anchor[first]}),
    )
    with warnings.catch_warnings(action="ignore"):  # that transform() is off, and the like
        points = layout.fit_transform(distinct)
    return framed(turned_towards(points[copies.ravel()], reference))


def aligned_umap(frames: np.ndarray, settings: UmapSettings) -> np.ndarray:
    """Maps of the same rows over time, each grown from the one before: `(t, n, d) → (t, n, 2)`."""
    maps = [fit_umap(frames[0], settings)]
    for features in frames[1:]:
        maps.append(fit_umap(features, settings, maps[-1]))
    return np.stack(maps)


def fit_to_file(inputs: str, output: str, settings: dict[str, Any]) -> None:
    """The worker's job."""
    with np.load(inputs) as arrays:
        features, anchor = arrays["features"], arrays.get("anchor")
    chosen = UmapSettings(**settings)
    in_frames = features.ndim == 3
    points = aligned_umap(features, chosen) if in_frames else fit_umap(features, chosen, anchor)
    write_array(Path(output), points)
