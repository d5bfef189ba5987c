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
        draws = [
            shuffled_passes(rows, len(rows), steps, rng)[:steps] for rows in strata.host_members()
        ]
        indices = torch.from_numpy(np.stack(draws, axis=1)).to(features.device)
        return Plan(indices, strata.weights.expand(steps, -1).clone(), strata)
