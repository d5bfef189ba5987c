"""The formulas written out densely in float64, sharing no code with the engine."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch.testing import assert_close

from vardass_engine.discrepancy import CORAL, MMD, Discrepancy
from vardass_engine.discrepancy.presets import preset

WIDTHS = (0.25, 0.5, 1, 2, 4)


def clusters(rows, width, seed, shift=0.0):
    """Five groups of unequal size, so that strata and their weights matter."""
    rng = np.random.default_rng(seed)
    centres = 1.5 * np.random.default_rng(99).normal(size=(5, width))
    groups = rng.choice(5, rows, p=[0.4, 0.3, 0.15, 0.1, 0.05])
    return torch.tensor(centres[groups] + 0.4 * rng.normal(size=(rows, width)) + shift)


def random_weights(rows, seed):
    return torch.tensor(np.random.default_rng(seed).dirichlet(np.full(rows, 3.0)))


def equal_weights(rows):
    return torch.full((rows,), 1 / rows, dtype=torch.float64)


def squares(x, y):
    return (x[:, None] - y[None]).square().sum(-1)


def lengths(x, y):
    return torch.linalg.vector_norm(x[:, None] - y[None], dim=-1)


def pooled_median(source, target):
    pooled = torch.cat([source, target]).detach()
    pairs = squares(pooled, pooled).triu(1).numpy()
    return float(np.median(pairs[pairs > 0]))


@dataclass(frozen=True)
class DenseMMD:
    build: Callable[[], Discrepancy]
    formula: Callable  # x, y and the bandwidth → the kernel matrix
    rule: Callable = pooled_median

    def gram(self, x, source, target):
        return self.formula(x, x, self.rule(source, target))

    def loss(self, source, target, w, v, fitted_on=None):
        s = self.rule(*(fitted_on or (source, target)))
        within = w @ self.formula(source, source, s) @ w + v @ self.formula(target, target, s) @ v
        return within - 2 * w @ self.formula(source, target, s) @ v


@dataclass(frozen=True)
class DenseCORAL:
    build: Callable[[], Discrepancy]
    mean_term: bool = True
    correction: int = 0
    factor: float = 1.0

    def gram(self, x, source, target):
        centred, width = x - x.mean(0), x.shape[1]
        phi = torch.stack([torch.outer(z, z).flatten() for z in centred]) * self.factor**0.5 / width
        if self.mean_term:
            phi = torch.cat([phi, centred / width**0.5], 1)
        return phi @ phi.T

    def loss(self, source, target, w, v, fitted_on=None):
        first, second = (
            torch.cov(z.T, correction=self.correction, aweights=a)
            for z, a in [(source, w), (target, v)]
        )
        means = (w @ source - v @ target).square().mean()
        return self.factor * (first - second).square().mean() + self.mean_term * means


MMDS = {
    "mmd": DenseMMD(MMD, lambda x, y, s: sum((-squares(x, y) / (m * s)).exp() for m in WIDTHS)),
    "mmd-sigmas": DenseMMD(
        lambda: MMD(sigmas=[1.0, 2.5]),
        lambda x, y, _: (-squares(x, y) / 2).exp() + (-squares(x, y) / 12.5).exp(),
    ),
    "laplacian": DenseMMD(
        lambda: MMD(kernel="laplacian"),
        lambda x, y, s: sum((-lengths(x, y) / (m * s**0.5)).exp() for m in WIDTHS),
    ),
    "laplacian-sigma": DenseMMD(
        lambda: MMD([3.0], kernel="laplacian"), lambda x, y, _: (-lengths(x, y) / 3).exp()
    ),
    "linear": DenseMMD(lambda: MMD(kernel="linear"), lambda x, y, _: x @ y.T),
    "polynomial": DenseMMD(
        lambda: MMD(kernel="polynomial"), lambda x, y, _: (1 + x @ y.T / x.shape[1]) ** 3
    ),
    "polynomial-sigma": DenseMMD(
        lambda: MMD([3.0], kernel="polynomial"), lambda x, y, _: (1 + x @ y.T / 9) ** 3
    ),
    "domainbed-mmd": DenseMMD(
        lambda: preset("domainbed", "mmd"),
        lambda x, y, _: sum((-(10.0**p) * squares(x, y)).exp() for p in range(-3, 4)),
    ),
    "skada-mmd": DenseMMD(
        lambda: preset("skada", "mmd"),
        lambda x, y, s: sum((-lengths(x, y) / (s * 2 ** (i / 2 - 8))).exp() for i in range(33)),
        lambda source, _: lengths(source, source).median() + 1e-7,
    ),
}
CORALS = {
    "coral": DenseCORAL(CORAL),
    "coral-no-mean": DenseCORAL(lambda: CORAL(mean_term=False), mean_term=False),
    "domainbed-coral": DenseCORAL(lambda: preset("domainbed", "coral"), correction=1),
    "skada-coral": DenseCORAL(
        lambda: preset("skada", "coral"), mean_term=False, correction=1, factor=0.25
    ),
}
LOSSES = MMDS | CORALS


def pair_costs(gram):
    """`d²_ij`."""
    return gram.diagonal()[:, None] + gram.diagonal() - 2 * gram


def stratified_variance(gram, labels):
    together = labels[:, None] == labels
    return (pair_costs(gram) * together).sum().item() / 2 / len(gram) ** 2


def uniform_variance(gram, k):
    n = len(gram)
    return pair_costs(gram).mean().item() / 2 / k * max(n - k, 0) / (n - 1)


def assert_valid(made, rows, k, steps):
    assert made.indices.shape == made.weights.shape == (steps, min(k, rows))
    assert made.indices.dtype == torch.int64
    assert 0 <= made.indices.min() <= made.indices.max() < rows
    assert (made.indices.sort(1).values.diff(dim=1) > 0).all()
    assert (made.weights > 0).all()
    assert_close(made.weights.sum(1), torch.ones(steps), check_dtype=False)


def row_weights(plan, rows):
    """The weight of every row in every batch: `(steps, n)`."""
    zeros = torch.zeros(len(plan.indices), rows, dtype=torch.float64)
    return zeros.scatter_add(1, plan.indices, plan.weights.double())


def embedding_errors(gram, plan):
    offsets = row_weights(plan, len(gram)) - 1 / len(gram)
    return ((offsets @ gram) * offsets).sum(1).numpy()


def standard_errors_from(values, expected):
    """How far the mean of independent draws is from `expected`, in its standard errors."""
    values = np.asarray(values)
    return abs(values.mean() - expected) / (values.std() / len(values) ** 0.5)
