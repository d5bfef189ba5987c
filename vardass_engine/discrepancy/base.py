"""What every discrepancy and every kernel offers."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import torch
from torch import Tensor

from vardass_engine.discrepancy.precision import checked_loss, with_enough_digits
from vardass_engine.errors import InputError
from vardass_engine.tensors import Array, as_float

# A block and its temporaries stay in the CPU's cache; a GPU wants few, large launches.
CPU_BLOCK_ROWS = 384
GPU_BLOCK_ROWS = 8192
REFIT_ROWS = 192  # a domain, on which training fits a loss at each rebuild


class Kernel(ABC):
    """`κ(x, y) = φ(x)·φ(y)`. Leading dimensions index stacked models."""

    @abstractmethod
    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        """`(..., n, d), (..., m, d) → (..., n, m)`."""

    @abstractmethod
    def diagonal(self, x: Tensor) -> Tensor:
        """`κ(x_i, x_i)`: `(..., n, d) → (..., n)`."""

    def embedding_norm(self, x: Tensor, weights: Tensor) -> Tensor:
        """`‖Σ_i a_i φ(x_i)‖² = aᵀKa`: `(..., n, d), (..., n) → (...)`.

        It is summed over the upper triangle of blocks, so `K` never exists whole.
        """
        rows = _block_rows(x)
        if x.shape[-2] <= rows:
            return _form(weights, self(x, x), weights)
        blocks = list(zip(x.split(rows, -2), weights.split(rows, -1), strict=True))
        terms = [
            (1 if i == j else 2) * _form(a, self(left, right), b)
            for i, (left, a) in enumerate(blocks)
            for j, (right, b) in enumerate(blocks[i:], i)
        ]
        return torch.stack(terms).sum(0)

    def embedding_products(self, x: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        """`φ(x_i)·Σ_j a_j φ(y_j)`, a block at a time: `(n, d), (m, d), (m,) → (n,)`."""
        rows = _block_rows(x)
        blocks = list(zip(y.split(rows), weights.split(rows), strict=True))
        return torch.cat(
            [
                torch.stack([self(left, right) @ a for right, a in blocks]).sum(0)
                for left in x.split(rows)
            ]
        )


class Discrepancy(ABC):
    """A differentiable distance between two weighted sets of features."""

    # How many rows a domain can have for the value to be recomputed throughout training.
    monitor_rows: ClassVar[int]
    # How many rows a domain can have for a diagnosis to use them all in its full-data values.
    reference_rows: ClassVar[int]

    def __call__(
        self,
        source: Array,
        target: Array,
        source_weights: Array | None = None,
        target_weights: Array | None = None,
    ) -> Tensor:
        """`(..., n, d), (..., m, d), (..., n), (..., m) → (...)`.

        Weights are equal by default, and each side's are scaled to sum to 1.
        """
        given = as_pair(source, target)
        source, target = with_enough_digits(*given)
        if self.ignores_shift and not source.is_cpu:  # saves digits without waiting for the card
            centre = source.detach().mean(-2, keepdim=True)
            source, target = source - centre, target - centre
        shares = _shares(source_weights, source), _shares(target_weights, target)
        with torch.autocast(source.device.type, enabled=False):
            value = self.measure(source, target, *shares)
        return checked_loss(value.to(given[0].dtype), given, *shares)

    @abstractmethod
    def measure(self, source: Tensor, target: Tensor, w: Tensor, v: Tensor) -> Tensor:
        """The formula itself, for weights `w` and `v` that each sum to 1."""

    @abstractmethod
    def kernel(self, domain: Tensor) -> Kernel:
        """The stratification kernel for one whole domain of shape `(n, d)`."""

    def pooled_embedding(
        self, source: Tensor, target: Tensor, w: Tensor, v: Tensor
    ) -> tuple[Tensor, Kernel]:
        """Both domains' rows and one kernel, in which the loss is `‖Σ w φ − Σ v φ‖²`."""
        pooled = torch.cat([source, target])
        return pooled, self.kernel(pooled)

    @property
    def ignores_shift(self) -> bool:
        """Whether adding one vector to every row leaves the value as it is."""
        return True

    @property
    def is_frozen(self) -> bool:
        """Whether every call uses the same kernel, and measures nothing from its own rows."""
        return True

    @property
    def needs_fit(self) -> bool:
        """Whether `fit` measures anything."""
        return False

    def fit(self, source: Array, target: Array) -> Self:
        """A copy with whatever it measures from the data frozen."""
        return self

    def for_models(self, models: int | slice) -> Self:
        """The part of a fit to stacked features that belongs to some of the models."""
        return self

    def for_unit_variance(self, width: int) -> Self:
        """A copy that needs no fit, for `width` features whose mean pooled variance is 1."""
        return self


def as_pair(source: Array, target: Array) -> tuple[Tensor, Tensor]:
    source, target = as_float(source), as_float(target)
    if min(source.ndim, target.ndim) < 2 or source.shape[-1] != target.shape[-1]:
        raise InputError(
            "Source and target must be rows × features, with the same number of features. "
            f"Their shapes are {tuple(source.shape)} and {tuple(target.shape)}."
        )
    if source.numel() == 0 or target.numel() == 0:
        raise InputError("Source and target each need at least one row and one feature.")
    dtype = torch.promote_types(source.dtype, target.dtype)
    return source.to(dtype), target.to(dtype)


def weighted_sum(z: Tensor, weights: Tensor) -> Tensor:
    """`Σ_i a_i z_i`: `(..., n, d), (..., n) → (..., 1, d)`."""
    return weights.unsqueeze(-2) @ z


def _form(a: Tensor, matrix: Tensor, b: Tensor) -> Tensor:
    return (weighted_sum(matrix, a).squeeze(-2) * b).sum(-1)


def _block_rows(x: Tensor) -> int:
    """The side of a block, which is smaller when it holds many stacked matrices."""
    rows = GPU_BLOCK_ROWS if x.is_cuda else CPU_BLOCK_ROWS
    return max(int(rows / x.shape[:-2].numel() ** 0.5), rows // 3)


def _shares(weights: Array | None, features: Tensor) -> Tensor:
    rows = features.shape[:-1]
    if weights is None:
        return features.new_full(rows, 1 / rows[-1])
    weights = as_float(weights).to(features)
    if weights.shape[-1:] != rows[-1:]:
        raise InputError(
            f"{rows[-1]} rows need {rows[-1]} weights, not shape {tuple(weights.shape)}."
        )
    return (weights / weights.sum(-1, keepdim=True)).expand(rows)
