"""Our UMAP map against umap-learn's defaults, both compiled, by time and by trustworthiness."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import umap
from sklearn.manifold import trustworthiness

from benchmarks.speed.features import patches
from benchmarks.speed.race import Row, race
from vardass_engine.projection.settings import UmapSettings
from vardass_engine.projection.umap_fit import fit_umap

ROWS = 10_000
WARM_UP_ROWS = 4200  # below 4,096, umap-learn would not compile its neighbour search
TOLERANCE = 0.002  # of trustworthiness


def rows(data: Path) -> Iterator[Row]:
    features, settings = patches(data, ROWS)[0], UmapSettings()
    contenders = partial(fit_umap, settings=settings), with_defaults
    for contender in contenders:
        contender(features[:WARM_UP_ROWS])
    ours, theirs = race(*(partial(contender, features) for contender in contenders))
    own, other = (
        trustworthiness(features, lap.value, n_neighbors=settings.neighbours)
        for lap in (ours, theirs)
    )
    yield Row(
        f"UMAP map, {ROWS:,} × {features.shape[1]}",
        ours,
        "2×, same trustworthiness",
        theirs.seconds >= 2 * ours.seconds and own >= other - TOLERANCE,
        "umap-learn",
        theirs,
        f"trustworthiness {own:.3f} / {other:.3f}",
    )


def with_defaults(features: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # that its default layout is going to change
        return umap.UMAP().fit_transform(features)
