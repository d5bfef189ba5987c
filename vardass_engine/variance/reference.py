"""Weighted rows that stand in for a whole domain where its full-data value costs too much."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Kernel
from vardass_engine.randomness import sample_rows
from vardass_engine.strata.objective import sample_correction, spreads

LEAST_STRATUM_ROWS = 4


@dataclass(frozen=True, eq=False)
class Reference:
    """About as many rows from each stratum of a domain, or all of its rows.

    Drawn within the strata, `m` rows have about `k / m` of a stratified batch's variance. A plain
    sample could be noisier than the batches that it is meant to judge. Each property is an
    unbiased estimate, and is exact where every row was drawn.
    """

    features: Tensor  # (n, d), the whole domain
    kernel: Kernel
    drawn: Sequence[np.ndarray]  # row numbers, by stratum
    sizes: np.ndarray  # (k,), of the whole strata

    @classmethod
    def draw(
        cls,
        features: Tensor,
        kernel: Kernel,
        members: Sequence[np.ndarray],
        limit: int,
        rng: np.random.Generator,
    ) -> Self:
        """About `limit` rows of the strata with these `members`."""
        each = max(limit // len(members), LEAST_STRATUM_ROWS)
        drawn = [rows[sample_rows(len(rows), each, rng)] for rows in members]
        return cls(features, kernel, drawn, np.array([*map(len, members)]))

    @classmethod
    def whole(cls, features: Tensor, kernel: Kernel, members: Sequence[np.ndarray] = ()) -> Self:
        members = members or [np.arange(len(features))]
        return cls(features, kernel, members, np.array([*map(len, members)]))

    @cached_property
    def rows(self) -> Tensor:
        """`(m,)`, stratum by stratum."""
        return torch.from_numpy(np.concatenate(self.drawn)).to(self.features.device)

    @cached_property
    def weights(self) -> Tensor:
        """`(m,)` float64, which sum to 1."""
        each = self.sizes / len(self.features) / self._counts
        return torch.from_numpy(each.repeat(self._counts)).to(self.features.device)

    @cached_property
    def stratum_variances(self) -> np.ndarray:
        """Each stratum's part `w_h² · spread(S_h)` of a stratified batch's variance, `(k,)`."""
        sampled = spreads(self.features, self.drawn, self.kernel).cpu().numpy()
        correction = sample_correction(self._counts, self.sizes)
        return sampled * correction * np.square(self.sizes / len(self.features))

    @cached_property
    def variance(self) -> float:
        """Its own `E‖μ̂ − μ‖²`, which inflates any distance from it."""
        left_out = self.sizes - self._counts
        if not left_out.any():
            return 0.0
        return float(self.stratum_variances @ (left_out / (self.sizes - 1).clip(1) / self._counts))

    @cached_property
    def spread(self) -> float:
        """`mean_i ‖φ_i − μ‖²` of the domain."""
        if len(self.sizes) == 1:
            return float(self.stratum_variances[0])
        points = self.features[self.rows]
        # As in `spreads`, rows that the kernel sees as equal must give zero and not rounding noise.
        diagonal = (self.kernel.diagonal(points).double() @ self.weights).item()
        sampled = diagonal - self.norm(points.dtype)
        noise = 16 * torch.finfo(points.dtype).eps * diagonal
        return sampled + self.variance if sampled > noise and (points != points[0]).any() else 0.0

    def norm(self, dtype: torch.dtype) -> float:
        """`‖μ̂‖²`, computed in that precision."""
        if dtype not in self._norms:
            points, weights = self.features[self.rows].to(dtype), self.weights.to(dtype)
            self._norms[dtype] = self.kernel.embedding_norm(points, weights).item()
        return self._norms[dtype]

    @cached_property
    def _norms(self) -> dict[torch.dtype, float]:
        return {}

    @cached_property
    def _counts(self) -> np.ndarray:
        return np.array([*map(len, self.drawn)])
