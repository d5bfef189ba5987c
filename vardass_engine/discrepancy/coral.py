"""Correlation alignment: the distance between two domains' first and second moments."""

from dataclasses import dataclass

import torch
from torch import Tensor

from vardass_engine.discrepancy.base import Discrepancy, Kernel


@dataclass(frozen=True, eq=False)
class Moments(Kernel):
    """`κ(z, z') = p² (+ p with the mean term)`, where `p = (z − μ)ᵀ(z' − μ) / d`."""

    mean: Tensor  # (d,), of the whole domain
    mean_term: bool

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        return self._from_products(self._centre(x) @ (self._centre(y) / x.shape[-1]).mT)

    def diagonal(self, x: Tensor) -> Tensor:
        return self._from_products(self._centre(x).square().mean(-1))

    def embedding_norm(self, x: Tensor, weights: Tensor) -> Tensor:
        centred = self._centre(x)
        norm = _second_moment_norm(centred, weights)
        return norm + _mean(centred, weights).square().mean((-2, -1)) if self.mean_term else norm

    def _centre(self, x: Tensor) -> Tensor:
        return x - self.mean.to(x)

    def _from_products(self, products: Tensor) -> Tensor:
        return products.addcmul(products, products) if self.mean_term else products.square()


@dataclass(frozen=True)
class CORAL(Discrepancy):
    """`‖C_s − C_t‖²_F / d² + ‖μ_s − μ_t‖² / d` (after Sun and Saenko 2016).

    `μ = Σ w_i z_i` and `C = Σ w_i (z_i − μ)(z_i − μ)ᵀ`. There is no small-sample correction, so
    that one formula serves every sampler.

    Args:
        mean_term: whether to add the distance between the means.
    """

    mean_term: bool = True

    monitor_rows = 8192

    def measure(self, source: Tensor, target: Tensor, w: Tensor, v: Tensor) -> Tensor:
        source_mean, target_mean = _mean(source, w), _mean(target, v)
        centred = torch.cat([source - source_mean, target - target_mean], -2)
        loss = _second_moment_norm(centred, torch.cat([w, -v], -1))
        if self.mean_term:
            loss = loss + (source_mean - target_mean).square().mean((-2, -1))
        return loss

    def kernel(self, domain: Tensor) -> Kernel:
        return Moments(domain.mean(0), self.mean_term)


def _mean(z: Tensor, weights: Tensor) -> Tensor:
    """`Σ_i a_i z_i`: `(..., n, d), (..., n) → (..., 1, d)`."""
    return weights.unsqueeze(-2) @ z


def _second_moment_norm(z: Tensor, weights: Tensor) -> Tensor:
    """`‖Σ_i a_i z_i z_iᵀ‖²_F / d²`, through the smaller of a `d × d` and an `n × n` matrix."""
    rows, width = z.shape[-2:]
    weighted = z * weights.unsqueeze(-1)
    if width <= rows:
        return (weighted.mT @ z).square().mean((-2, -1))
    products = weighted @ z.mT / width
    return (products * products.mT).sum((-2, -1))
