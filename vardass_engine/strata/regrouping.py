"""An escape from the local minima of single moves, which cannot carry a stratum far."""

import numba
import numpy as np

from vardass_engine.strata.descent import Descent
from vardass_engine.strata.moves import UNASSIGNED

# A merger may cost this many times the costliest stratum, since the moves win much of it back.
PROMISING = 1.3


def merge_and_split(descent: Descent, labels: np.ndarray, order: np.ndarray, k: int) -> None:
    """Merge two strata, split the costliest and settle again, while that improves `labels`."""
    phi, diagonal = descent.phi, descent.diagonal
    costs, merge_costs = _costs(phi, diagonal, labels, k)
    for _ in range(k):
        costliest = costs.argmax()
        merge_costs[costliest] = merge_costs[:, costliest] = np.inf
        kept, freed = divmod(merge_costs.argmin(), k)
        if not 0 <= merge_costs[kept, freed] < PROMISING * costs[costliest]:
            return
        members = np.flatnonzero(labels == costliest)
        members = members[np.argsort(-diagonal[members])]  # so that an outlier starts its own part
        parts = np.full(len(labels), UNASSIGNED)
        descent.settle(parts, members, 2)
        trial = np.where(parts == 1, freed, np.where(labels == freed, kept, labels))
        if freed not in trial:
            return
        descent.settle(trial, order, k)
        before = costs.sum()
        costs, merge_costs = _costs(phi, diagonal, trial, k)
        if costs.sum() >= before:
            return
        labels[:] = trial


def _costs(
    phi: np.ndarray, diagonal: np.ndarray, labels: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """`Σ d²_ij` over the pairs within each stratum, `(k,)`, and between each two, `(k, k)`."""
    sums, squares = _totals(phi, labels, k)
    sizes, traces = np.bincount(labels, minlength=k), np.bincount(labels, diagonal, k)
    # einsum keeps off BLAS, whose threads would compete with torch's.
    between = sizes[:, None] * traces + traces[:, None] * sizes - 2 * np.einsum("hr,gr", sums, sums)
    within = (between.diagonal() / 2 - (traces - squares)) * (sizes > 1)
    np.fill_diagonal(between, np.inf)
    return within, between


@numba.njit(cache=True, nogil=True, fastmath=True)
def _totals(phi: np.ndarray, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """`Σ φ_i` and `Σ ‖φ_i‖²` of each stratum."""
    sums, squares = np.zeros((k, phi.shape[1])), np.zeros(k)
    for i, h in enumerate(labels):
        square = np.float32(0)
        for column in range(phi.shape[1]):
            sums[h, column] += phi[i, column]
            square += phi[i, column] * phi[i, column]
        squares[h] += square
    return sums, squares
