"""The quantity that strata minimise: the variance of the weighted mean embedding."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Kernel
from vardass_engine.discrepancy.precision import out_of_range
from vardass_engine.errors import require_count
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.strata.partition import Strata

# Sets are measured together where padding adds at most this share of the largest, or these rows.
PADDING_SHARE = 0.3
PADDING_ROWS = 40
GROUP_VALUES = 2**20  # the most feature values in a group of several sets
LARGEST_DIAGONAL = 1e32  # so that sums over a stratum still fit in float32
LARGEST_EXTENT = 1e16  # and so that squared distances do


def checked_diagonal(diagonal: Tensor) -> Tensor:
    if not diagonal.max().item() < LARGEST_DIAGONAL:
        raise out_of_range()
    return diagonal


def checked_extent(features: Tensor) -> Tensor:
    low, high = torch.stack(features.aminmax()).tolist()
    if high > low and not 1 / LARGEST_EXTENT < high - low < LARGEST_EXTENT:
        raise out_of_range()
    return features


def spread(points: Tensor, kernel: Kernel, max_rows: int | None = None) -> Tensor:
    """`mean_i ‖φ_i − μ‖² = mean_i κ_ii − ‖μ‖²` of `(n, d)` points, as a float64 scalar.

    Past `max_rows` it is an unbiased estimate from a fixed sample of that many rows.
    """
    return spreads(points, [np.arange(points.shape[0])], kernel, max_rows)[0]


def stratum_variances(
    features: Tensor, strata: Strata, kernel: Kernel, max_rows: int | None = None
) -> Tensor:
    """Each stratum's part `w_h² · spread(S_h)` of `E‖μ̂ − μ‖²`, shape `(k,)`."""
    members = strata.host_members()
    shares = np.array([len(rows) for rows in members]) / len(features)
    values = _spreads(features, members, kernel, max_rows) * shares**2
    return torch.from_numpy(values).to(features.device)


def spreads(
    features: Tensor, sets: Sequence[np.ndarray], kernel: Kernel, max_rows: int | None = None
) -> Tensor:
    """The `spread` of each set of row numbers."""
    return torch.from_numpy(_spreads(features, sets, kernel, max_rows)).to(features.device)


def _spreads(
    features: Tensor, sets: Sequence[np.ndarray], kernel: Kernel, max_rows: int | None
) -> np.ndarray:
    sizes = np.array([len(rows) for rows in sets])
    if max_rows is not None and sizes.max() > max_rows:
        require_count("max_rows", max_rows, least=2)
        rng = stream(0, "spread")
        sets = [rows[sample_rows(len(rows), max_rows, rng)] for rows in sets]
    used, values = np.array([len(rows) for rows in sets]), np.zeros(len(sets))
    for group in _of_similar_size(used.tolist(), GROUP_VALUES // features.shape[1]):
        values[group] = _padded_spreads(features, [sets[h] for h in group], kernel)
    return values * sample_correction(used, sizes)


def sample_correction(sampled: np.ndarray | int, rows: np.ndarray | int) -> np.ndarray:
    """The factor that makes a sample's spread an unbiased estimate of that of all `rows`."""
    return (1 - 1 / rows) / (1 - 1 / np.maximum(sampled, 2))


def _of_similar_size(sizes: list[int], max_rows: int) -> Iterator[list[int]]:
    first, *rest = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
    group = [first]
    for h in rest:
        largest = sizes[group[0]]
        near = sizes[h] >= largest - max(PADDING_SHARE * largest, PADDING_ROWS)
        if not near or (len(group) + 1) * largest > max_rows:
            yield group
            group = []
        group.append(h)
    yield group


def _padded_spreads(features: Tensor, sets: list[np.ndarray], kernel: Kernel) -> np.ndarray:
    """One batched call for all, since a call costs more than a small set's arithmetic."""
    sizes = np.array([[len(rows)] for rows in sets])
    places, starts = np.arange(sizes.max()), sizes.cumsum(0) - sizes
    present = places < sizes
    padded = np.concatenate(sets)[starts + places * present]
    points = features.index_select(0, torch.from_numpy(padded.ravel()).to(features.device))
    points = points.view(*padded.shape, -1)
    weights = torch.from_numpy(present / sizes).to(features)
    mean_diagonal = torch.linalg.vecdot(checked_diagonal(kernel.diagonal(points)), weights)
    norm = kernel.embedding_norm(points, weights)
    reach = points.sub_(points[:, :1].clone()).abs_().amax((1, 2))
    diagonals, norms, reaches = torch.stack([mean_diagonal, norm, reach]).cpu().numpy()
    # Rows that the kernel sees as equal leave rounding noise, whose ratios would pass for gains.
    noise = 16 * torch.finfo(features.dtype).eps * diagonals
    return np.where((diagonals - norms > noise) & (reaches > 0), diagonals - norms, 0)
