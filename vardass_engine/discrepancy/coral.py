"""Correlation alignment: the distance between two domains' first and second moments."""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor

from vardass_engine.discrepancy.base import Discrepancy, Kernel, weighted_sum
from vardass_engine.errors import InputError


@dataclass(frozen=True, eq=False)
class Moments(Kernel):
    """`κ(z, z') = c p² (+ p with the mean term)`, where `p = (z − μ)ᵀ(z' − μ) / d`."""

    mean: Tensor  # (d,), of the whole domain
    mean_term: bool
    covariance_weight: float  # c

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        return self._from_products(self._centre(x) @ (self._centre(y) / x.shape[-1]).mT)

    def diagonal(self, x: Tensor) -> Tensor:
        return self._from_products(self._centre(x).square_().mean(-1))

    def embedding_norm(self, x: Tensor, weights: Tensor) -> Tensor:
        centred = self._centre(x)
        norm = self.covariance_weight * _second_moment_norm(centred, weights)
        if self.mean_term:
            norm = norm + weighted_sum(centred, weights).square().mean((-2, -1))
        return norm

    def embedding_products(self, x: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        width = x.shape[-1]
        if width > min(len(x), len(y)):
            return super().embedding_products(x, y, weights)
        x, y = self._centre(x), self._centre(y)
        moment = (y.T * weights) @ y * (self.covariance_weight / width)
        return ((x @ moment + self.mean_term * (weights @ y)) * x).mean(-1)

    def _centre(self, x: Tensor) -> Tensor:
        return x - self.mean.to(x)

    def _from_products(self, products: Tensor) -> Tensor:
        if self.mean_term:
            return products.addcmul(products, products, value=self.covariance_weight)
        return self.covariance_weight * products.square()


@dataclass(frozen=True, eq=False)
class PooledMoments(Kernel):
    """`Moments` across domains, on rows `[z − its own domain's mean, z − a common one]`."""

    mean_term: bool
    covariance_weight: float

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        own, common = (a @ b.mT for a, b in zip(x.chunk(2, -1), y.chunk(2, -1), strict=True))
        return self._from_products(own, common, x.shape[-1] // 2)

    def diagonal(self, x: Tensor) -> Tensor:
        own, common = (half.square().sum(-1) for half in x.chunk(2, -1))
        return self._from_products(own, common, x.shape[-1] // 2)

    def _from_products(self, own: Tensor, common: Tensor, width: int) -> Tensor:
        return self.covariance_weight * (own / width).square() + self.mean_term * common / width


@dataclass(frozen=True)
class CORAL(Discrepancy):
    """`‖C_s − C_t‖²_F / d² + ‖μ_s − μ_t‖² / d` (after Sun and Saenko 2016).

    `μ = Σ w_i z_i` and `C = Σ w_i (z_i − μ)(z_i − μ)ᵀ`. By default there is no small-sample
    correction, so that one formula serves every sampler.

    Args:
        mean_term: whether to add the distance between the means.
        corrected: divide `C` by `1 − Σw²`, which for `b` equal weights is "over `b − 1`".
        covariance_weight: a factor on the first term.
    """

    mean_term: bool = True
    corrected: bool = field(default=False, kw_only=True)
    covariance_weight: float = field(default=1.0, kw_only=True)

    monitor_rows = 8192
    reference_rows = 16_384

    def __post_init__(self) -> None:
        if not 0 < self.covariance_weight < math.inf:
            raise InputError(f"covariance_weight must be above zero, not {self.covariance_weight}.")

    def measure(self, source: Tensor, target: Tensor, w: Tensor, v: Tensor) -> Tensor:
        source_mean, target_mean = weighted_sum(source, w), weighted_sum(target, v)
        centred = torch.cat([source - source_mean, target - target_mean], -2)
        if self.corrected:
            w, v = _correct(w), _correct(v)
        loss = self.covariance_weight * _second_moment_norm(centred, torch.cat([w, -v], -1))
        if self.mean_term:
            loss = loss + (source_mean - target_mean).square().mean((-2, -1))
        return loss

    def kernel(self, domain: Tensor) -> Kernel:
        return Moments(domain.mean(0), self.mean_term, self.covariance_weight)

    def pooled_embedding(
        self, source: Tensor, target: Tensor, w: Tensor, v: Tensor
    ) -> tuple[Tensor, Kernel]:
        """Exact for these weights without the correction, and close for a batch of the rows."""
        sides = ((source, w.to(source)), (target, v.to(target)))
        own = torch.cat([z - weighted_sum(z, weights / weights.sum()) for z, weights in sides])
        pooled = torch.cat([source, target])
        kernel = PooledMoments(self.mean_term, self.covariance_weight)
        return torch.cat([own, pooled - pooled.mean(0)], 1), kernel


def _correct(weights: Tensor) -> Tensor:
    # The floor gives a single row a covariance of zero, not 0 / 0.
    freedom = 1 - weights.square().sum(-1, keepdim=True)
    return weights / freedom.clamp_min(torch.finfo(weights.dtype).eps)


def _second_moment_norm(z: Tensor, weights: Tensor) -> Tensor:
    """`‖Σ_i a_i z_i z_iᵀ‖²_F / d²`, through the smaller of a `d × d` and an `n × n` matrix."""
    rows, width = z.shape[-2:]
    weighted = z * weights.unsqueeze(-1)
    if width <= rows:
        return (weighted.mT @ z).square().mean((-2, -1))
    products = weighted @ z.mT / width
    return (products * products.mT).sum((-2, -1))
