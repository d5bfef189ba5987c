"""VaRDASS (Napoli and White, arXiv 2512.05226): one weighted point from each stratum."""

import numba
import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.sampling.base import Plan, Sampler
from vardass_engine.strata.build import stratify
from vardass_engine.strata.partition import Strata


class Stratified(Sampler):
    """Each call rebuilds the strata, starting from the last ones.

    Within a plan, no point repeats before the rest of its stratum was seen.
    """

    def __init__(self, k: int, seed: int, method: str = "refined") -> None:
        super().__init__(k, seed, method)
        self._kept: dict[str, Strata] = {}

    def keep(self, side: str, strata: Strata, rng: np.random.Generator) -> None:
        """Plan from these strata from now on. `rng` is the side's stream after building them."""
        self._kept[side], self.rng[side] = strata, rng

    def plan(self, features: Tensor, discrepancy: Discrepancy, steps: int, side: str) -> Plan:
        rng, last = self.rng[side], self._carried.get(side)
        start = None if last is None else Strata(torch.from_numpy(last))
        strata = self._kept.get(side) or stratify(
            features, self.k, discrepancy, self.method, rng, start=start
        )
        self._carried[side] = strata.labels.cpu().numpy()
        weights = strata.weights
        draws = _cycle(*strata.grouped(), rng.random((steps, len(weights))))
        indices = torch.from_numpy(draws).to(features.device)
        return Plan(indices, weights.expand(steps, -1).clone(), strata)


@numba.njit(cache=True, nogil=True)
def _cycle(rows: np.ndarray, ends: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """`(steps, k)` draws. Each is one step of a Fisher–Yates shuffle of its stratum's `rows`."""
    draws, start = np.empty(uniforms.shape, np.int64), 0
    for h, end in enumerate(ends):
        for step in range(len(draws)):
            place = start + step % (end - start)
            chosen = place + int(uniforms[step, h] * (end - place))
            rows[place], rows[chosen] = rows[chosen], rows[place]
            draws[step, h] = rows[place]
        start = end
    return draws
