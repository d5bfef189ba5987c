"""The quantity that strata minimise: the variance of the weighted mean embedding."""

import torch
from torch import Tensor

from vardass_engine.discrepancy import Kernel
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.strata.partition import Strata


def spread(points: Tensor, kernel: Kernel, max_rows: int | None = None) -> Tensor:
    """`mean_i ‖φ_i − μ‖² = mean_i κ_ii − ‖μ‖²` of `(n, d)` points, as a float64 scalar.

    Past `max_rows` it is an unbiased estimate from a fixed sample of that many rows.
    """
    rows = len(points)
    if max_rows is not None and rows > max_rows:
        sample = points[sample_rows(rows, max_rows, stream(0, "spread"))]
        return spread(sample, kernel) * max_rows / (max_rows - 1) * (rows - 1) / rows
    mean_norm = kernel.embedding_norm(points, points.new_full((rows,), 1 / rows))
    difference = kernel.diagonal(points).mean(dtype=torch.float64) - mean_norm
    return difference.clamp_min(0) * (rows > 1)


def stratum_variances(
    features: Tensor, strata: Strata, kernel: Kernel, max_rows: int | None = None
) -> Tensor:
    """Each stratum's part `w_h² · spread(S_h)` of `E‖μ̂ − μ‖²`, shape `(k,)`."""
    spreads = torch.stack([spread(features[rows], kernel, max_rows) for rows in strata.members()])
    return spreads * (strata.sizes.to(spreads) / len(features)).square()
