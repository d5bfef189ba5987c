"""The sequential inner loop of refinement, compiled with numba."""

import numba
import numpy as np

UNASSIGNED = -1
SAFE_MARGIN = 1.1  # a point whose other strata all cost this much more sits out the next sweep

_compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@_compiled
def start_from(
    phi: np.ndarray, diagonal: np.ndarray, labels: np.ndarray, order: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The `sums`, `sizes`, `traces` and `self_costs` of `make_moves`, for the points of `order`."""
    sums = np.zeros((-(-k // 4) * 4, phi.shape[1]), np.float32)
    sizes, traces = np.zeros(k, np.float32), np.zeros(k, np.float32)
    self_costs = np.zeros(len(phi), np.float32)
    for i in order:
        norm, h = np.float32(0), labels[i]
        for column in range(phi.shape[1]):
            norm += phi[i, column] * phi[i, column]
        self_costs[i] = np.float32(2) * (diagonal[i] - norm)
        if h != UNASSIGNED:
            sizes[h] += 1
            traces[h] += diagonal[i]
            for column in range(phi.shape[1]):
                sums[h, column] += phi[i, column]
    return sums, sizes, traces, self_costs


@_compiled
def make_moves(
    phi: np.ndarray,
    diagonal: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
    traces: np.ndarray,
    self_costs: np.ndarray,
    resting: np.ndarray,
    order: np.ndarray,
    products: np.ndarray | None,
) -> int:
    """Give each point of `order` a turn to move to its cheapest stratum, and count the moves.

    Point `i` costs `Σ_{j∈S_h, j≠i} d²_ij = n_h κ_ii + Σ_j κ_jj − 2 φ_i·Σ_j φ_j` in stratum `h`.
    Every move lowers the objective, and none empties a stratum. All values are float32.

    Args:
        labels: `(n,)`; an `UNASSIGNED` point joins a stratum at its first turn.
        sums: each stratum's `Σ_j φ_j`, padded to whole fours; `sizes` are `n_h`, and `traces`
            `Σ_j κ_jj`. Moves keep them up to date.
        self_costs: what a point would charge itself, were it left in its own stratum's sums.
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
