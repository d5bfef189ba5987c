"""VaRDASS (Napoli and White, arXiv 2512.05226): one weighted point from each stratum."""

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.sampling.base import Plan, Sampler
from vardass_engine.sampling.cycles import shuffled_passes
from vardass_engine.strata.build import stratify
from vardass_engine.strata.partition import Strata


class Stratified(Sampler):
    """Each call rebuilds the strata, starting from the last ones.

    Within a plan, no point repeats before the rest of its stratum was seen.
    """

    def __init__(self, k: int, seed: int, method: str = "refined") -> None:
        super().__init__(k, seed, method)
        self._strata: dict[str, Strata] = {}

    def plan(self, features: Tensor, discrepancy: Discrepancy, steps: int, side: str) -> Plan:
        rng, last = self.rng[side], self._strata.get(side)
        strata = stratify(features, self.k, discrepancy, self.method, rng, start=last)
        self._strata[side] = strata
        draws = [
            shuffled_passes(rows, len(rows), steps, rng)[:steps] for rows in strata.host_members()
        ]
        indices = torch.from_numpy(np.stack(draws, axis=1)).to(features.device)
        return Plan(indices, strata.weights.repeat(steps, 1), strata)
