"""An escape from the local minima of single moves, which cannot carry a stratum far."""

import numpy as np
import torch

from vardass_engine.strata.descent import Descent
from vardass_engine.strata.moves import UNASSIGNED

# A merger may cost this many times the costliest stratum, since the moves win much of it back.
PROMISING = 1.3


def settle_and_regroup(descent: Descent, labels: np.ndarray, order: np.ndarray, k: int) -> None:
    """Settle, then merge two strata, split the costliest and settle again while that helps."""
    costs, merge_costs = _settled_costs(descent, labels, order, k)
    for _ in range(k):
        costliest = costs.argmax()
        merge_costs[costliest] = merge_costs[:, costliest] = np.inf
        kept, freed = divmod(merge_costs.argmin(), k)
        if not 0 <= merge_costs[kept, freed] < PROMISING * costs[costliest]:
            return
        members = np.flatnonzero(labels == costliest)
        # So that an outlier starts its own part.
        members = members[np.argsort(-descent.diagonal[members])]
        parts = np.full(len(labels), UNASSIGNED)
        descent.settle(parts, members, 2)
        trial = np.where(parts == 1, freed, np.where(labels == freed, kept, labels))
        if freed not in trial:
            return
        before = costs.sum()
        costs, merge_costs = _settled_costs(descent, trial, order, k)
        if costs.sum() >= before:
            return
        labels[:] = trial


def _settled_costs(
    descent: Descent, labels: np.ndarray, order: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """`Σ d²_ij` over the pairs within each stratum, `(k,)`, and between each two, `(k, k)`."""
    sums, sizes, traces = (values[:k].astype(float) for values in descent.settle(labels, order, k))
    # In torch, since the threads of numpy's BLAS would compete with its own.
    half = sizes[:, None] * traces - torch.from_numpy(sums).mm(torch.from_numpy(sums.T)).numpy()
    within = (half.diagonal() - np.bincount(labels, descent.self_costs) / 2) * (sizes > 1)
    between = half + half.T
    np.fill_diagonal(between, np.inf)
    return within, between
