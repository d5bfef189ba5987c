"""Algorithms 1 and 2 of Napoli and White (arXiv 2512.05226), on the exact kernel matrix."""

import numba
import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Kernel
from vardass_engine.errors import InputError
from vardass_engine.strata.objective import checked_diagonal
from vardass_engine.strata.seeding import kmeans_plus_plus

MAX_ROWS = 20_000  # a 1.6 GB kernel matrix
MAX_ROUNDS = 50
PATIENCE = 5  # rounds without a better partition
ORDERS = 5


def kernel_kmeans(
    features: Tensor, k: int, kernel: Kernel | None, rng: np.random.Generator, *, weighted: bool
) -> np.ndarray:
    """Algorithm 1, dynamically weighted kernel k-means: `(n, d) → (n,)` labels.

    Each round finds `D_ih = ‖φ_i − μ_h‖²` and reassigns every point with Algorithm 2. The
    objective need not fall at each round, so the best partition seen is returned.

    Args:
        kernel: None for the ablation that works in plain feature space.
        weighted: False for the ablation that takes the nearest mean, whatever its stratum's size.
    """
    if len(features) > MAX_ROWS:
        raise InputError(
            f"This strata method holds an n × n matrix, so it takes up to {MAX_ROWS:,} rows, not "
            f"{len(features):,}. The refined method has no such limit."
        )
    gram = _gram(features, kernel)
    diagonal = checked_diagonal(gram.diagonal())
    seeds = kmeans_plus_plus(gram.cpu().numpy(), k, rng)
    distances = _on_host(diagonal[:, None] + diagonal[seeds] - 2 * gram[:, seeds])
    best_cost, best, stalled = np.inf, np.zeros(len(features), np.int64), 0
    for _ in range(MAX_ROUNDS):
        labels = weighted_assignment(distances, rng) if weighted else distances.argmin(1)
        _refill_empty(labels, distances)
        distances = _distances_to_means(gram, labels, k)
        cost = _cost(distances, labels, weighted)
        stalled += 1
        if cost < best_cost:
            best_cost, best, stalled = cost, labels, 0
        if stalled == PATIENCE:
            break
    return best


def weighted_assignment(distances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Algorithm 2: each point in turn takes `argmin_h D_ih · (n_h + 1)`. `(n, k) → (n,)`.

    The points are taken in several random orders, and the cheapest outcome is kept.
    """
    outcomes = [_assign_in_order(distances, rng.permutation(len(distances))) for _ in range(ORDERS)]
    return min(outcomes, key=lambda labels: _cost(distances, labels, weighted=True))


@numba.njit(cache=True, nogil=True)
def _assign_in_order(distances: np.ndarray, order: np.ndarray) -> np.ndarray:
    sizes = np.zeros(distances.shape[1])
    labels = np.zeros(len(order), np.int64)
    for i in order:
        cheapest = np.inf
        for h in range(len(sizes)):
            cost = distances[i, h] * (sizes[h] + 1)
            if cost < cheapest:
                cheapest, labels[i] = cost, h
        sizes[labels[i]] += 1
    return labels


def _gram(features: Tensor, kernel: Kernel | None) -> Tensor:
    if kernel is None:
        centred = features - features.mean(0)
        return centred @ centred.T
    gram = features.new_empty(len(features), len(features))
    for block, rows in zip(gram.split(1024), features.split(1024), strict=True):
        block.copy_(kernel(rows, features))
    return gram


def _distances_to_means(gram: Tensor, labels: np.ndarray, k: int) -> np.ndarray:
    shares = torch.nn.functional.one_hot(torch.from_numpy(labels), k).to(gram)
    shares /= shares.sum(0)
    products = gram @ shares  # φ_i · μ_h
    return _on_host(gram.diagonal()[:, None] - 2 * products + (products * shares).sum(0))


def _on_host(distances: Tensor) -> np.ndarray:
    return distances.clamp_min(0).cpu().double().contiguous().numpy()


def _stratum_costs(distances: np.ndarray, labels: np.ndarray, weighted: bool) -> np.ndarray:
    own = distances[np.arange(len(labels)), labels]
    return np.bincount(labels, own) * (np.bincount(labels) if weighted else 1)


def _cost(distances: np.ndarray, labels: np.ndarray, weighted: bool) -> float:
    return float(_stratum_costs(distances, labels, weighted).sum())


def _refill_empty(labels: np.ndarray, distances: np.ndarray) -> None:
    """Give each empty stratum the furthest point of the costliest one that can spare it."""
    for empty in np.flatnonzero(np.bincount(labels, minlength=distances.shape[1]) == 0):
        costs = _stratum_costs(distances, labels, weighted=True)
        donor = np.where(np.bincount(labels) > 1, costs, -1).argmax()
        members = np.flatnonzero(labels == donor)
        labels[members[distances[members, donor].argmax()]] = empty
