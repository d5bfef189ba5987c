"""The sequential inner loop of refinement, compiled with numba."""

from typing import NamedTuple

import numba
import numpy as np

UNASSIGNED = -1
SAFE_MARGIN = 1.1  # a point whose other strata all cost this much more sits out the next sweep

_compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class Totals(NamedTuple):
    """What a point's cost in each stratum depends on, in float32."""

    sums: np.ndarray  # (k in whole fours, r), Σ_j φ_j
    sizes: np.ndarray  # (k,), n_h
    traces: np.ndarray  # (k,), Σ_j κ_jj


@_compiled
def add_up(
    phi: np.ndarray, diagonal: np.ndarray, labels: np.ndarray, order: np.ndarray, k: int
) -> Totals:
    sums = np.zeros((-(-k // 4) * 4, phi.shape[1]), np.float32)
    sizes, traces = np.zeros(k, np.float32), np.zeros(k, np.float32)
    for i in order:
        h = labels[i]
        if h != UNASSIGNED:
            sizes[h] += 1
            traces[h] += diagonal[i]
            for column in range(phi.shape[1]):
                sums[h, column] += phi[i, column]
    return Totals(sums, sizes, traces)


@_compiled
def make_moves(
    phi: np.ndarray,
    diagonal: np.ndarray,
    self_costs: np.ndarray,
    labels: np.ndarray,
    resting: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
    traces: np.ndarray,
    order: np.ndarray,
    products: np.ndarray | None,
) -> int:
    """Give each point of `order` a turn to move to its cheapest stratum, and count the moves.

    Point `i` costs `Σ_{j∈S_h, j≠i} d²_ij = n_h κ_ii + Σ_j κ_jj − 2 φ_i·Σ_j φ_j` in stratum `h`.
    Every move lowers the objective, and none empties a stratum.

    Args:
        self_costs: what a point would charge itself, were it left in its own stratum's sums.
        labels: `(n,)`; an `UNASSIGNED` point joins a stratum at its first turn.
        sums, sizes, traces: the `Totals`, which the moves keep up to date.
        products: `phi[order] @ sums.T`. If given, the cheapest stratum is guessed from the means
            as they are now, and only that one is priced exactly.
    """
    k, one, two = len(sizes), np.float32(1), np.float32(2)
    costs, shares = np.empty(len(sums), np.float32), one / sizes

    def tally(i: int, h: int, sign: np.float32) -> None:
        sizes[h] += sign
        traces[h] += sign * diagonal[i]
        for column in range(phi.shape[1]):
            sums[h, column] += sign * phi[i, column]

    def exact_cost(i: int, h: int) -> float:
        product = np.float32(0)
        for column in range(phi.shape[1]):
            product += sums[h, column] * phi[i, column]
        return sizes[h] * diagonal[i] + traces[h] - two * product

    moved = 0
    for turn, i in enumerate(order):
        own = labels[i]
        if resting[i] or (own != UNASSIGNED and sizes[own] == 1):
            resting[i] = False
            continue
        if products is None:
            _products(sums, phi[i], costs)
        else:
            for h in range(k):
                costs[h] = products[turn, h] * shares[h] * sizes[h]
        for h in range(k):
            costs[h] = sizes[h] * diagonal[i] + traces[h] - two * costs[h]
        best = max(own, 0)
        if own != UNASSIGNED:
            costs[own] -= self_costs[i]
        cheapest, cheaper, close = costs[best], 0, 0
        safe = np.float32(SAFE_MARGIN) * cheapest
        # Counting vectorises and an argmin does not, and most points stay where they are.
        for h in range(k):
            cheaper += costs[h] < cheapest
            close += costs[h] < safe
        resting[i] = close <= 1 and own != UNASSIGNED
        for h in range(k if cheaper else 0):
            if costs[h] < cheapest:
                best, cheapest = h, costs[h]
        if best == own:
            continue
        if own != UNASSIGNED:
            if products is not None and exact_cost(i, best) >= exact_cost(i, own) - self_costs[i]:
                continue
            tally(i, own, -one)
        tally(i, best, one)
        labels[i] = best
        moved += 1
    return moved


@_compiled
def _products(sums: np.ndarray, point: np.ndarray, out: np.ndarray) -> None:
    """`out = sums @ point`, four rows at a time to reuse each load; BLAS costs more to call."""
    for h in range(0, len(sums), 4):
        a = b = c = d = np.float32(0)
        for column in range(len(point)):
            a += sums[h, column] * point[column]
            b += sums[h + 1, column] * point[column]
            c += sums[h + 2, column] * point[column]
            d += sums[h + 3, column] * point[column]
        out[h], out[h + 1], out[h + 2], out[h + 3] = a, b, c, d
