"""What the diversity samplers of Napoli and White (arXiv 2410.04235) have in common."""

from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.randomness import sample_rows
from vardass_engine.sampling.base import Plan, Sampler
from vardass_engine.strata.objective import checked_extent

POOL_ROWS, POOL_BATCHES = 2048, 4


class Diverse(Sampler):
    """Batches of rows that lie far apart. They are unweighted, so rare regions count too much.

    Drawing needs a kernel matrix, so a large domain gives each plan a new uniform pool of rows.
    """

    unbiased = False

    def plan(self, features: Tensor, discrepancy: Discrepancy, steps: int, side: str) -> Plan:
        rng, k = self.rng[side], min(self.k, len(features))
        pool = sample_rows(len(features), max(POOL_ROWS, POOL_BATCHES * k), rng)
        if k == len(pool):
            return Plan.unweighted(np.tile(pool, (steps, 1)), features.device)
        with torch.autocast(features.device.type, enabled=False):
            gram = self.gram(checked_extent(features[pool])).cpu().numpy()
        return Plan.unweighted(pool[self.draw(gram, k, steps, rng)], features.device)

    @abstractmethod
    def gram(self, points: Tensor) -> Tensor:
        """`(n, d) → (n, n)`, the kernel in which rows are near or far."""

    @abstractmethod
    def draw(self, gram: np.ndarray, k: int, steps: int, rng: np.random.Generator) -> np.ndarray:
        """`(steps, k)` rows of `gram`, distinct within each step."""
