"""The one entry point to every strata method."""

import numpy as np
import torch

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.errors import InputError, require_count, require_known
from vardass_engine.randomness import stream
from vardass_engine.strata import KMEANS_VARIANTS, METHODS
from vardass_engine.strata.paper import kernel_kmeans
from vardass_engine.strata.partition import Strata
from vardass_engine.strata.refined import refined
from vardass_engine.tensors import Array, as_features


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
    if k >= len(features):
        return Strata(torch.arange(len(features), device=features.device))
    if start is not None and (len(start.labels), len(start.sizes)) != (len(features), k):
        raise InputError(f"start must split the same {len(features)} rows into {k} strata.")
    if features.dtype == torch.float64 and discrepancy.ignores_shift:
        # Centred values keep their digits in float32, which is twice as fast.
        features = (features - features.mean(0)).float()
    rng = seed if isinstance(seed, np.random.Generator) else stream(seed, "strata")
    with torch.autocast(features.device.type, enabled=False):
        kernel = discrepancy.kernel(features)
        if method == "refined":
            previous = None if start is None else start.labels.cpu().numpy()
            labels = refined(features, int(k), kernel, rng, previous)
        else:
            in_kernel, weighted = KMEANS_VARIANTS[method]
            labels = kernel_kmeans(
                features, k, kernel if in_kernel else None, rng, weighted=weighted
            )
    return Strata(torch.from_numpy(labels).to(features.device))
