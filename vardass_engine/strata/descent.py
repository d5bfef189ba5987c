"""Sweeps of single moves over the points of a feature map."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from vardass_engine.strata.moves import UNASSIGNED, Totals, add_up, make_moves

MAX_SWEEPS = 30
SETTLED, SETTLED_WHEN_GUESSING = 0.03, 0.06  # the share of points that may move in the last sweep
# Longer blocks guess from staler means, and shorter ones spend their time on calls.
BLOCK_ROWS_PER_STRATUM, LEAST_BLOCK_ROWS = 16, 1024
MOST_BLOCK_VALUES = 2**22


class Descent:
    """Points with low-rank features `(n, r)` and the exact `κ_ii`, `(n,)`, held on the host.

    Args:
        guessing: let matrix products on the device pick each point's move. That leaves the host
            two strata to price instead of `k`, and pays for many points.
    """

    def __init__(self, phi: Tensor, diagonal: Tensor, *, guessing: bool = False) -> None:
        self._guessing = guessing
        self._on_device = phi.float()
        self.phi, self.diagonal = self._on_device.cpu().numpy(), diagonal.float().cpu().numpy()
        norms = torch.linalg.vector_norm(self._on_device, dim=1).cpu().numpy()
        self.self_costs = 2 * (self.diagonal - norms * norms)

    def settle(self, labels: np.ndarray, order: np.ndarray, k: int) -> Totals:
        """Move each point of `order` to its cheapest stratum until few move, editing `labels`."""
        totals = add_up(self.phi, self.diagonal, labels, order, k)
        resting = np.zeros(len(labels), bool)
        state = self.phi, self.diagonal, self.self_costs, labels, resting, *totals
        # A guess needs a mean, so every stratum must have a member.
        guessing = self._guessing and totals.sizes.all()
        for _ in range(MAX_SWEEPS):
            if guessing:
                awake = order[~resting[order]]
                resting[:] = False
                moved = sum(
                    make_moves(*state, block, self._products(block, totals.sums[:k]))
                    for block in _blocks(awake, int(np.sum(labels != UNASSIGNED)), k)
                )
            else:
                moved = make_moves(*state, order, None)
            if moved <= (SETTLED_WHEN_GUESSING if guessing else SETTLED) * len(order):
                break
        return totals

    def _products(self, rows: np.ndarray, sums: np.ndarray) -> np.ndarray:
        places, columns = (torch.from_numpy(x).to(self._on_device.device) for x in (rows, sums))
        return (self._on_device.index_select(0, places) @ columns.T).cpu().numpy()


def _blocks(order: np.ndarray, assigned: int, k: int) -> Iterator[np.ndarray]:
    """While points are still joining, a block at most doubles the strata."""
    start, longest = (
        0,
        max(min(BLOCK_ROWS_PER_STRATUM * k, MOST_BLOCK_VALUES // k), LEAST_BLOCK_ROWS),
    )
    while start < len(order):
        stop = start + min(max(assigned, start), longest)
        yield order[start:stop]
        start = stop
