"""Maximum mean discrepancy."""

import copy
import math
from collections.abc import Sequence
from typing import ClassVar, Self

import torch
from torch import Tensor

from vardass_engine.discrepancy.base import Discrepancy, Kernel, as_pair
from vardass_engine.discrepancy.distances import (
    median_squared_distance,
    plain_distances,
    precise_squared_distances,
    squared_distances,
)
from vardass_engine.discrepancy.kernels import Cubics, Exponentials, Linear
from vardass_engine.discrepancy.precision import with_enough_digits
from vardass_engine.errors import InputError, require_known
from vardass_engine.tensors import Array

KERNELS = ("gaussian", "laplacian", "linear", "polynomial")
LOSS_BANDWIDTH_ROWS = 4096
STRATA_BANDWIDTH_ROWS = 64  # a rough bandwidth costs strata a little variance, and never bias


class MMD(Discrepancy):
    """`MMD² = wᵀK_ss w + vᵀK_tt v − 2 wᵀK_st v`, the V-statistic (Gretton et al. 2012).

        kernel       by default                     with sigmas
        gaussian     Σ_m exp(−‖x − y‖² / m s²)      Σ_σ exp(−‖x − y‖² / 2σ²)
        laplacian    Σ_m exp(−‖x − y‖ / m s)        Σ_σ exp(−‖x − y‖ / σ)
        polynomial   (1 + xᵀy / d)³                 Σ_σ (1 + xᵀy / σ²)³
        linear       xᵀy

    `m ∈ {¼, ½, 1, 2, 4}`, and `s²` is the median non-zero squared distance in the pooled features.
    No gradient flows through `s`. Each call measures its own, until `fit` freezes it.

    Args:
        sigmas: fixed bandwidths, in the units of the features.
    """

    multipliers: ClassVar[tuple[float, ...]] = (4, 2, 1, 0.5, 0.25)
    monitor_rows = 768
    reference_rows = 2048

    def __init__(self, sigmas: Sequence[float] | None = None, *, kernel: str = "gaussian") -> None:
        require_known("kernel", kernel, KERNELS)
        if sigmas is not None:
            if kernel == "linear":
                raise InputError("The linear kernel has no bandwidth.")
            if not (len(sigmas) and all(0 < sigma < math.inf for sigma in sigmas)):
                raise InputError(f"sigmas must be one or more positive numbers, not {sigmas}.")
        self.sigmas = None if sigmas is None else tuple(sorted(map(float, sigmas), reverse=True))
        self.kernel_name = kernel
        self.median: Tensor | None = None  # s once it is frozen: (...), one a stacked model

    def __repr__(self) -> str:
        return f"{type(self).__name__}(sigmas={self.sigmas}, kernel={self.kernel_name!r})"

    def measure(self, source: Tensor, target: Tensor, w: Tensor, v: Tensor) -> Tensor:
        pooled = torch.cat([source, target], -2)
        kernel = self._kernel(source, pooled, LOSS_BANDWIDTH_ROWS)
        return kernel.embedding_norm(pooled, torch.cat([w, -v], -1))

    def kernel(self, domain: Tensor) -> Kernel:
        return self._kernel(domain, domain, STRATA_BANDWIDTH_ROWS)

    @property
    def ignores_shift(self) -> bool:
        return self.kernel_name != "polynomial"

    @property
    def is_frozen(self) -> bool:
        return self.median is not None or not self.needs_fit

    @property
    def needs_fit(self) -> bool:
        return self.sigmas is None and self.kernel_name in ("gaussian", "laplacian")

    def fit(self, source: Array, target: Array) -> Self:
        if not self.needs_fit:
            return self
        source, target = (side.detach() for side in with_enough_digits(*as_pair(source, target)))
        pooled = torch.cat([source, target], -2)
        return self._with_median(self.measure_median(source, pooled, LOSS_BANDWIDTH_ROWS))

    def for_models(self, models: int | slice) -> Self:
        return self if self.median is None else self._with_median(self.median[models])

    def for_unit_variance(self, width: int) -> Self:
        # The mean squared distance is twice the total variance.
        return self._with_median(torch.tensor(math.sqrt(2 * width), dtype=torch.float64))

    def measure_median(self, source: Tensor, pooled: Tensor, max_rows: int) -> Tensor:
        """`s`, from at most `max_rows` rows. Libraries differ in this rule."""
        return median_squared_distance(pooled, max_rows).sqrt()

    def _with_median(self, median: Tensor) -> Self:
        frozen = copy.copy(self)
        frozen.median = median
        return frozen

    def _kernel(self, source: Tensor, pooled: Tensor, max_rows: int) -> Kernel:
        if self.kernel_name == "linear":
            return Linear(pooled.detach().mean(-2, keepdim=True))
        if self.kernel_name == "polynomial":
            squares = tuple(sigma**2 for sigma in self.sigmas or ())
            return Cubics(squares or (pooled.shape[-1],))
        gaussian = self.kernel_name == "gaussian"
        if self.sigmas is not None:
            if gaussian:
                squares = tuple(sigma**2 for sigma in self.sigmas)
                return Exponentials(precise_squared_distances, squares, torch.tensor(2.0))
            return Exponentials(plain_distances, self.sigmas, torch.tensor(1.0))
        median = self.median
        if median is None:
            median = self.measure_median(source, pooled, max_rows)
        if gaussian:
            return Exponentials(squared_distances, self.multipliers, median.square())
        return Exponentials(plain_distances, self.multipliers, median)
