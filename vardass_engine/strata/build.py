"""The one entry point to every strata method."""

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.errors import InputError, require_count, require_known
from vardass_engine.randomness import stream
from vardass_engine.strata import KMEANS_VARIANTS, METHODS
from vardass_engine.strata.objective import checked_extent
from vardass_engine.strata.paper import kernel_kmeans
from vardass_engine.strata.partition import Strata
from vardass_engine.strata.refined import refined
from vardass_engine.tensors import Array, as_features

BLOCK_VALUES = 2**20


def stratify(
    features: Array,
    k: int,
    discrepancy: Discrepancy,
    method: str = "refined",
    seed: int | np.random.Generator = 0,
    *,
    start: Strata | None = None,
) -> Strata:
    """Split `(n, d)` features into `k` strata that minimise `E‖μ̂ − μ‖²` in the loss's kernel.

    With `k ≥ n`, each row is a stratum of its own.

    Args:
        method: one of `METHODS`.
        start: earlier strata of the same rows, from which `refined` continues.
    """
    require_known("strata method", method, METHODS)
    require_count("k", k)
    features = as_features(features)
    rows = features.shape[0]
    if k >= rows:
        return Strata(torch.arange(rows, device=features.device))
    previous = None if start is None else start.labels.cpu().numpy()
    if previous is not None:
        sizes = np.bincount(previous)
        if (len(previous), len(sizes)) != (rows, k) or not sizes.all():
            raise InputError(f"start must split the same {rows} rows into {k} strata.")
    checked_extent(features)
    if features.dtype == torch.float64 and discrepancy.ignores_shift:
        features = _centred_singles(features)
    rng = seed if isinstance(seed, np.random.Generator) else stream(seed, "strata")
    with torch.autocast(features.device.type, enabled=False):
        kernel = discrepancy.kernel(features)
        if method == "refined":
            labels = refined(features, int(k), kernel, rng, previous)
        else:
            in_kernel, weighted = KMEANS_VARIANTS[method]
            labels = kernel_kmeans(
                features, k, kernel if in_kernel else None, rng, weighted=weighted
            )
    return Strata(torch.from_numpy(labels).to(features.device))


def _centred_singles(features: Tensor) -> Tensor:
    """Centred values keep their digits in float32, which is twice as fast."""
    mean, singles = features.mean(0), torch.empty_like(features, dtype=torch.float32)
    rows = max(BLOCK_VALUES // features.shape[1], 1)
    for block, doubles in zip(singles.split(rows), features.split(rows), strict=True):
        block.copy_(doubles - mean)
    return singles
