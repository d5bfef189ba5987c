"""Sweeps of single moves over the points of a feature map."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from vardass_engine.strata.moves import UNASSIGNED, make_moves, start_from

MAX_SWEEPS = 30
SETTLED = 0.03  # the share of points that may still move in the last sweep
EXACT_TURNS_ROWS = 8192  # past it, matrix products on the device shortlist each point's move
# Longer blocks guess from staler means, and shorter ones spend their time on calls.
BLOCK_ROWS_PER_STRATUM, LEAST_BLOCK_ROWS = 16, 1024


class Descent:
    """Points with low-rank features `(n, r)` and the exact `κ_ii`, `(n,)`, held on the host."""

    def __init__(self, phi: Tensor, diagonal: Tensor) -> None:
        self._on_device = phi.float()
        self.phi, self.diagonal = self._on_device.cpu().numpy(), diagonal.float().cpu().numpy()

    def settle(self, labels: np.ndarray, order: np.ndarray, k: int) -> None:
        """Move each point of `order` to its cheapest stratum until few move, editing `labels`."""
        sums, *totals = start_from(self.phi, self.diagonal, labels, order, k)
        state = self.phi, self.diagonal, labels, sums, *totals
        resting = np.zeros(len(labels), bool)
        # A guess needs a mean, so every stratum must have a member.
        guessing = len(labels) > EXACT_TURNS_ROWS and totals[0].all()
        for _ in range(MAX_SWEEPS):
            if guessing:
                awake = order[~resting[order]]
                resting[:] = False
                moved = sum(
                    make_moves(*state, resting, block, self._products(block, sums[:k]))
                    for block in _blocks(awake, int(np.sum(labels != UNASSIGNED)), k)
                )
            else:
                moved = make_moves(*state, resting, order, None)
            if moved <= SETTLED * len(order):
                return

    def _products(self, rows: np.ndarray, sums: np.ndarray) -> np.ndarray:
        places, columns = (torch.from_numpy(x).to(self._on_device.device) for x in (rows, sums))
        return (self._on_device.index_select(0, places) @ columns.T).cpu().numpy()


def _blocks(order: np.ndarray, assigned: int, k: int) -> Iterator[np.ndarray]:
    """While points are still joining, a block at most doubles the strata."""
    start, longest = 0, max(BLOCK_ROWS_PER_STRATUM * k, LEAST_BLOCK_ROWS)
    while start < len(order):
        stop = start + min(max(assigned, start), longest)
        yield order[start:stop]
        start = stop
