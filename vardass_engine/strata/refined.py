"""Refined strata: exact point-by-point descent on the objective, in a low-rank feature map."""

import numpy as np
from torch import Tensor

from vardass_engine.discrepancy import Kernel
from vardass_engine.randomness import sample_rows
from vardass_engine.strata.descent import Descent
from vardass_engine.strata.joining import join
from vardass_engine.strata.low_rank import LowRankMap, exact_features
from vardass_engine.strata.moves import UNASSIGNED
from vardass_engine.strata.objective import checked_diagonal
from vardass_engine.strata.regrouping import settle_and_regroup
from vardass_engine.strata.seeding import kmeans_plus_plus

LEAST_RANK, MOST_RANK = 64, 256
EXACT_ROWS = 384  # so few wide rows cost little more to map exactly than roughly
GUESSING_ROWS = 8192  # fewer are moved as fast without guesses, unless the strata are many
AVERAGING_ROWS_PER_STRATUM = 48  # with fewer, averaging landmarks costs more than it saves
FIT_ROWS = 20_000
FIT_ROWS_PER_STRATUM = 128
SEED_CANDIDATES = 2048


def refined(
    features: Tensor,
    k: int,
    kernel: Kernel,
    rng: np.random.Generator,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """Minimise `Σ_h Σ_{i<j∈S_h} d²_ij` without an `n × n` matrix: `(n, d) → (n,)` labels.

    Not in the paper. A large set is fitted on a sample, and its other rows then join their
    cheapest strata. Matrix products run on the features' device, and the moves on the host.

    Args:
        start: labels of the same rows to continue from, such as the last rebuild's.
    """
    rank = _rank(k, features.shape[1])
    if len(features) <= max(rank, min(features.shape[1], EXACT_ROWS)):
        phi = exact_features(features, kernel)
        if phi is not None:
            diagonal = checked_diagonal(kernel.diagonal(features))
            return _descend(phi, diagonal, k, rng, start, guessing=False)

    rows = sample_rows(len(features), max(FIT_ROWS, FIT_ROWS_PER_STRATUM * k), rng)
    if start is not None and len(rows) < len(features):
        members = np.empty(k, np.int64)
        members[start] = np.arange(len(start))  # one of each stratum, so that none is lost
        rows = np.union1d(rows, members)
    sample = features if len(rows) == len(features) else features[rows]
    diagonal = checked_diagonal(kernel.diagonal(sample))
    fewer = max(3 * k // 2, LEAST_RANK)
    averaged = fewer < rank and len(rows) >= AVERAGING_ROWS_PER_STRATUM * k
    rank = fewer if averaged else rank
    low_rank = LowRankMap.fit(sample, diagonal, kernel, rank, rng, averaged=averaged)
    guessing = averaged or len(rows) > GUESSING_ROWS
    start = None if start is None else start[rows]
    fitted = _descend(low_rank(sample), diagonal, k, rng, start, guessing)
    if sample is features:
        return fitted
    labels = np.full(len(features), UNASSIGNED)
    labels[rows] = fitted
    rest = rng.permutation(np.flatnonzero(labels == UNASSIGNED))
    labels[rest] = join(features, rest, sample, fitted, low_rank)
    return labels


def _descend(
    phi: Tensor,
    diagonal: Tensor,
    k: int,
    rng: np.random.Generator,
    start: np.ndarray | None,
    guessing: bool,
) -> np.ndarray:
    descent, order = Descent(phi, diagonal, guessing=guessing), rng.permutation(len(phi))
    if start is None:
        labels = _seed(phi, diagonal, order[: max(k, min(4 * k, SEED_CANDIDATES))], k, rng)
        # Settling on a part first does the large early moves at a fraction of the price.
        descent.settle(labels, order[: max(len(order) // 4, 8 * k)], k)
    else:
        labels = start.copy()
    settle_and_regroup(descent, labels, order, k)
    return labels


def _rank(k: int, width: int) -> int:
    """Telling more strata apart takes more rank, and narrow features need less."""
    per_stratum = 1.5 if width <= 32 else 3 if width <= 128 else 4
    return min(max(int(per_stratum * k), LEAST_RANK), MOST_RANK)


def _seed(
    phi: Tensor, diagonal: Tensor, candidates: np.ndarray, k: int, rng: np.random.Generator
) -> np.ndarray:
    chosen = phi[candidates]
    gram = chosen @ chosen.T
    gram.diagonal().copy_(diagonal[candidates])
    labels = np.full(len(phi), UNASSIGNED)
    labels[candidates[kmeans_plus_plus(gram.cpu().numpy(), k, rng)]] = np.arange(k)
    return labels
