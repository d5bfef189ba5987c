"""A partition of one domain's rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Strata:
    """Row `i` lies in stratum `labels[i]`. Strata are numbered from 0, and none is empty."""

    labels: Tensor  # (n,) int64

    @property
    def sizes(self) -> Tensor:
        """`|S_h|`, shape `(k,)`."""
        return torch.bincount(self.labels)

    @property
    def weights(self) -> Tensor:
        """`w_h = |S_h| / n`, shape `(k,)`."""
        return self.sizes / len(self.labels)

    def members(self) -> tuple[Tensor, ...]:
        """The row numbers in each stratum."""
        return self.labels.argsort(stable=True).split(self.sizes.tolist())

    def host_members(self) -> list[np.ndarray]:
        """The same, as arrays on the CPU."""
        rows, ends = self.grouped()
        return [rows[start:end] for start, end in pairwise([0, *ends.tolist()])]

    def grouped(self) -> tuple[np.ndarray, np.ndarray]:
        """All row numbers, stratum by stratum, and where each stratum ends among them."""
        labels = self.labels.cpu().numpy()
        ends = np.bincount(labels).cumsum()
        # numpy sorts narrow integers by radix, in linear time.
        return labels.astype(np.min_scalar_type(len(ends))).argsort(kind="stable"), ends
