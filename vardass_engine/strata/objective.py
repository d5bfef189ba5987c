"""The quantity that strata minimise: the variance of the weighted mean embedding."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Kernel
from vardass_engine.errors import InputError, require_count
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.strata.partition import Strata

# Sets are measured together where padding adds at most this share of the largest, or these rows.
PADDING_SHARE = 0.3
PADDING_ROWS = 40
GROUP_VALUES = 2**20  # the most feature values in a group of several sets
LARGEST_DIAGONAL = 1e32  # so that sums over a stratum still fit in float32


def checked_diagonal(diagonal: Tensor) -> Tensor:
    if not diagonal.max() < LARGEST_DIAGONAL:
        raise InputError("The features are so large that this loss overflows. Standardise them.")
    return diagonal


def spread(points: Tensor, kernel: Kernel, max_rows: int | None = None) -> Tensor:
    """`mean_i ‖φ_i − μ‖² = mean_i κ_ii − ‖μ‖²` of `(n, d)` points, as a float64 scalar.

    Past `max_rows` it is an unbiased estimate from a fixed sample of that many rows.
    """
    return spreads(points, [np.arange(len(points))], kernel, max_rows)[0]


def stratum_variances(
    features: Tensor, strata: Strata, kernel: Kernel, max_rows: int | None = None
) -> Tensor:
    """Each stratum's part `w_h² · spread(S_h)` of `E‖μ̂ − μ‖²`, shape `(k,)`."""
    values = spreads(features, strata.host_members(), kernel, max_rows)
    return values * (strata.sizes.to(values) / len(features)).square()


def spreads(
    features: Tensor, sets: Sequence[np.ndarray], kernel: Kernel, max_rows: int | None = None
) -> Tensor:
    """The `spread` of each set of row numbers."""
    sizes = np.array([len(rows) for rows in sets])
    if max_rows is not None and sizes.max() > max_rows:
        require_count("max_rows", max_rows, least=2)
        rng = stream(0, "spread")
        sets = [rows[sample_rows(len(rows), max_rows, rng)] for rows in sets]
    used, values = np.array([len(rows) for rows in sets]), np.zeros(len(sets))
    for group in _of_similar_size(used, GROUP_VALUES // features.shape[1]):
        values[group] = _padded_spreads(features, [sets[h] for h in group], kernel)
    # The spread of m rows has the expectation (1 − 1/m) / (1 − 1/n) times that of all n.
    correction = (1 - 1 / sizes) / (1 - 1 / used.clip(2))
    return torch.from_numpy(values * correction).to(features.device)


def _of_similar_size(sizes: np.ndarray, max_rows: int) -> Iterator[np.ndarray]:
    rest = np.argsort(-sizes)
    while len(rest):
        largest = sizes[rest[0]]
        near = sizes[rest] >= largest - max(PADDING_SHARE * largest, PADDING_ROWS)
        group, rest = np.split(rest, [min(near.sum(), max(max_rows // largest, 1))])
        yield group


def _padded_spreads(features: Tensor, sets: list[np.ndarray], kernel: Kernel) -> np.ndarray:
    """One batched call for all, since a call costs more than a small set's arithmetic."""
    sizes = np.array([[len(rows)] for rows in sets])
    places = np.arange(sizes.max())
    padded = np.stack([rows.take(places, mode="wrap") for rows in sets])
    points = features.index_select(0, torch.from_numpy(padded.ravel()).to(features.device))
    points = points.unflatten(0, padded.shape)
    weights = torch.from_numpy((places < sizes) / sizes).to(features)
    mean_diagonal = (checked_diagonal(kernel.diagonal(points)) * weights).sum(-1)
    difference = mean_diagonal - kernel.embedding_norm(points, weights)
    # Rows that the kernel sees as equal leave rounding noise, whose ratios would pass for gains.
    noise = 16 * torch.finfo(features.dtype).eps * mean_diagonal
    varies = (points - points[:, :1]).abs_().amax((1, 2)) > 0
    return (difference * ((difference > noise) & varies)).cpu().numpy()
