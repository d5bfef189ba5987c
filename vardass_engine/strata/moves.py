"""The sequential inner loop of refinement, compiled with numba."""

import numba
import numpy as np

UNASSIGNED = -1
MAX_SWEEPS = 30
SETTLED = 0.03  # the share of points that may still move in the last sweep
SAFE_MARGIN = 1.1  # a point whose other strata all cost this much more sits out the next sweep

_compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@_compiled
def move_until_settled(
    phi: np.ndarray, diagonal: np.ndarray, labels: np.ndarray, order: np.ndarray, k: int
) -> None:
    """Move each point of `order` to its cheapest stratum, one at a time, editing `labels`.

    Point `i` costs `Σ_{j∈S_h, j≠i} d²_ij = n_h κ_ii + Σ_j κ_jj − 2 φ_i·Σ_j φ_j` in stratum `h`.
    Every move lowers the objective, and none empties a stratum.

    Args:
        phi: `(n, r)` float32, the low-rank features.
        diagonal: `(n,)` float32, the exact `κ_ii`.
        labels: `(n,)`; an `UNASSIGNED` point joins a stratum at its first turn.
    """
    padded = -(-k // 4) * 4
    sums = np.zeros((padded, phi.shape[1]), np.float32)
    sizes, traces = np.zeros(k, np.float32), np.zeros(k, np.float32)
    costs, one, two = np.empty(padded, np.float32), np.float32(1), np.float32(2)

    def tally(i: int, h: int, sign: np.float32) -> None:
        sizes[h] += sign
        traces[h] += sign * diagonal[i]
        for column in range(phi.shape[1]):
            sums[h, column] += sign * phi[i, column]

    # What a point would charge itself, were it left in its own stratum's sums.
    self_costs = np.zeros(len(phi), np.float32)
    for i in order:
        norm = np.float32(0)
        for column in range(phi.shape[1]):
            norm += phi[i, column] * phi[i, column]
        self_costs[i] = two * (diagonal[i] - norm)
        if labels[i] != UNASSIGNED:
            tally(i, labels[i], one)

    resting = np.zeros(len(phi), np.bool_)
    for _ in range(MAX_SWEEPS):
        moved = 0
        for i in order:
            own = labels[i]
            if resting[i] or (own != UNASSIGNED and sizes[own] == 1):
                resting[i] = False
                continue
            _products(sums, phi[i], costs)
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
            if best != own:
                if own != UNASSIGNED:
                    tally(i, own, -one)
                tally(i, best, one)
                labels[i] = best
                moved += 1
        if moved <= SETTLED * len(order):
            return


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
