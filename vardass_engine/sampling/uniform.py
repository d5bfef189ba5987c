"""The baseline: shuffled epochs without their remainder, as a DataLoader draws them."""

import numpy as np
from torch import Tensor

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.sampling.base import Plan, Sampler
from vardass_engine.sampling.cycles import shuffled_passes


class Uniform(Sampler):
    """A plan starts with the rest of the last one's epoch."""

    uses_features = False

    def plan(self, features: Tensor, discrepancy: Discrepancy, steps: int, side: str) -> Plan:
        rows = len(features)
        k = min(self.k, rows)
        rest = self._carried.get(side, np.empty(0, np.int64))
        needed = steps * k
        epochs = shuffled_passes(
            np.arange(rows), rows - rows % k, needed - len(rest), self.rng[side]
        )
        drawn, self._carried[side] = np.split(np.concatenate([rest, epochs]), [needed])
        return Plan.unweighted(drawn.reshape(steps, k), features.device, has_closed_form=True)
