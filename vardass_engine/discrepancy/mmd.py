"""Maximum mean discrepancy with a sum of Gaussian kernels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor

from vardass_engine.discrepancy.base import Discrepancy, Kernel, as_pair
from vardass_engine.discrepancy.distances import median_squared_distance, squared_distances
from vardass_engine.errors import InputError
from vardass_engine.tensors import Array

LOSS_BANDWIDTH_ROWS = 4096
STRATA_BANDWIDTH_ROWS = 128  # a rough bandwidth costs strata a little variance, and never bias


@dataclass(frozen=True, eq=False)
class Gaussians(Kernel):
    """`κ(x, y) = Σ_m exp(−‖x − y‖² / (m · scale))`, over `multipliers` from widest to narrowest."""

    multipliers: tuple[float, ...]
    scale: Tensor  # (...), one a stacked model

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        distances = squared_distances(x, y)
        scale = self.scale.to(distances)[..., None, None]
        total = term = distances.new_zeros(())
        for wider, m in pairwise((math.inf, *self.multipliers)):
            # Halving a Gaussian's width squares it, which is far cheaper than another exp.
            term = term * term if wider == 2 * m else (distances * (-1 / (m * scale))).exp_()
            total = total + term
        return total

    def diagonal(self, x: Tensor) -> Tensor:
        return x.new_full(x.shape[:-1], len(self.multipliers))


@dataclass(frozen=True, eq=False)
class MMD(Discrepancy):
    """`MMD² = wᵀK_ss w + vᵀK_tt v − 2 wᵀK_st v`, the V-statistic (Gretton et al. 2012).

    The default kernel is `Σ_m exp(−‖x − y‖² / (m s²))` for `m ∈ {¼, ½, 1, 2, 4}`, where `s²` is
    the median non-zero squared distance in the pooled features. No gradient flows through `s²`.

    Args:
        sigmas: use the fixed kernel `Σ_σ exp(−‖x − y‖² / 2σ²)` instead.
        bandwidth: `s²`, as `fit` freezes it. Without it, each call measures its own.
    """

    sigmas: Sequence[float] | None = None
    bandwidth: Tensor | None = field(default=None, kw_only=True)

    monitor_rows = 768

    def __post_init__(self) -> None:
        if self.sigmas is not None and not (
            len(self.sigmas) and all(0 < sigma < math.inf for sigma in self.sigmas)
        ):
            raise InputError(f"sigmas must be one or more positive numbers, not {self.sigmas}.")

    def measure(self, source: Tensor, target: Tensor, w: Tensor, v: Tensor) -> Tensor:
        pooled = torch.cat([source, target], -2)
        kernel = self._kernel(pooled, LOSS_BANDWIDTH_ROWS)
        return kernel.embedding_norm(pooled, torch.cat([w, -v], -1))

    def kernel(self, domain: Tensor) -> Kernel:
        return self._kernel(domain, STRATA_BANDWIDTH_ROWS)

    @property
    def needs_fit(self) -> bool:
        return self.sigmas is None

    def fit(self, source: Array, target: Array) -> Self:
        if not self.needs_fit:
            return self
        pooled = torch.cat(as_pair(source, target), -2)
        return replace(self, bandwidth=median_squared_distance(pooled, LOSS_BANDWIDTH_ROWS))

    def for_models(self, models: int | slice) -> Self:
        return self if self.bandwidth is None else replace(self, bandwidth=self.bandwidth[models])

    def for_unit_variance(self, width: int) -> Self:
        # The mean squared distance is twice the total variance.
        return replace(self, bandwidth=torch.tensor(2.0 * width))

    def _kernel(self, points: Tensor, bandwidth_rows: int) -> Gaussians:
        if self.sigmas is not None:
            widths = sorted((2 * float(sigma) ** 2 for sigma in self.sigmas), reverse=True)
            return Gaussians(tuple(widths), torch.tensor(1.0))
        bandwidth = self.bandwidth
        if bandwidth is None:
            bandwidth = median_squared_distance(points, bandwidth_rows)
        return Gaussians((4, 2, 1, 0.5, 0.25), bandwidth)
