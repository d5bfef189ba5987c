"""The kernels of MMD."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from vardass_engine.discrepancy.base import Kernel, weighted_sum
from vardass_engine.discrepancy.distances import squared_distances

SMALLEST_EXPONENT = -120  # of 2; arithmetic is many times slower where it underflows


@dataclass(frozen=True, eq=False)
class Exponentials(Kernel):
    """`κ(x, y) = Σ_m exp(−distance(x, y) / (m · scale))`, over `multipliers` from the largest down.

    Squared distances make these Gaussians, and plain distances Laplacians.
    """

    distance: Callable[[Tensor, Tensor], Tensor]
    multipliers: tuple[float, ...]
    scale: Tensor  # (...), one a stacked model

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        distances = self.distance(x, y)
        ratios = distances / self.scale.to(distances)[..., None, None]
        return _SumOfDecays.apply(ratios, self.multipliers)

    def diagonal(self, x: Tensor) -> Tensor:
        return x.new_full(x.shape[:-1], len(self.multipliers))

    def embedding_norm(self, x: Tensor, weights: Tensor) -> Tensor:
        widest = self.multipliers[0]
        halving = self.multipliers == tuple(widest / 2**power for power in range(5))
        plain = all(
            t.is_cpu and t.dtype == torch.float32 and not t.requires_grad for t in (x, weights)
        )
        if not (self.distance is squared_distances and halving and plain):
            return super().embedding_norm(x, weights)
        from vardass_engine.discrepancy.fused import five_gaussians_norm  # numba is slow to import

        return five_gaussians_norm(x, weights, widest * self.scale)


class _SumOfDecays(torch.autograd.Function):
    """`Σ_m exp(−r / m)`, keeping only `r` for the gradient, where autograd would keep each term."""

    @staticmethod
    def forward(ctx: Any, ratios: Tensor, multipliers: tuple[float, ...]) -> Tensor:
        ctx.save_for_backward(ratios)
        ctx.multipliers = multipliers
        terms = (term for _, term in _decays(ratios, multipliers))
        total = next(terms).clone()
        for term in terms:
            total.add_(term)
        return total

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        (ratios,) = ctx.saved_tensors
        slope = torch.zeros_like(ratios)
        for m, term in _decays(ratios, ctx.multipliers):
            slope.add_(term, alpha=-1 / m)
        return upstream * slope, None


def _decays(ratios: Tensor, multipliers: tuple[float, ...]) -> Iterator[tuple[float, Tensor]]:
    """Each multiplier's term, which lasts until the next unless a second derivative needs it."""
    term = ratios
    for wider, m in pairwise((math.inf, *multipliers)):
        if wider == 2 * m:  # halving the width squares the term, which is cheaper than an exp
            term = term * term if torch.is_grad_enabled() else term.mul_(term)
        else:  # exp2 is the faster one in torch
            term = (ratios * (-math.log2(math.e) / m)).clamp_min_(SMALLEST_EXPONENT).exp2_()
        yield m, term


@dataclass(frozen=True, eq=False)
class Linear(Kernel):
    """`κ(x, y) = (x − c)ᵀ(y − c)`. No MMD depends on `c`; the data's mean saves digits."""

    centre: Tensor  # (..., 1, d)

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        return self._centre(x) @ self._centre(y).mT

    def diagonal(self, x: Tensor) -> Tensor:
        return self._centre(x).square().sum(-1)

    def embedding_norm(self, x: Tensor, weights: Tensor) -> Tensor:
        return weighted_sum(self._centre(x), weights).square().sum((-2, -1))

    def _centre(self, x: Tensor) -> Tensor:
        return x - self.centre.to(x)


@dataclass(frozen=True, eq=False)
class Cubics(Kernel):
    """`κ(x, y) = Σ_s ((1 + xᵀy / s)³ − 1)`. No MMD depends on the constant, which costs digits."""

    scales: tuple[float, ...]

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        return self._from_products(x @ y.mT)

    def diagonal(self, x: Tensor) -> Tensor:
        return self._from_products(x.square().sum(-1))

    def _from_products(self, products: Tensor) -> Tensor:
        a, b, c = (sum(scale**-power for scale in self.scales) for power in (1, 2, 3))
        return products * (3 * a + products * (3 * b + products * c))
