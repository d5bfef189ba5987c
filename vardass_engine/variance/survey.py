"""One domain's strata and variances, each worked out once and shared by every measurement.

A quantity comes as one value for each of `SAMPLES` independent samples of the rows, so that their
scatter gives its standard error. Where the domain is small enough they all are the exact value.
"""

import weakref
from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property, lru_cache, partial

import numpy as np
from torch import Tensor

from vardass_engine.discrepancy import Discrepancy, Kernel
from vardass_engine.randomness import stream
from vardass_engine.sampling.base import Plan, Sampler
from vardass_engine.sampling.stratified import Stratified
from vardass_engine.strata.build import stratify
from vardass_engine.strata.partition import Strata
from vardass_engine.variance.exact import UniformBatches
from vardass_engine.variance.measured import errors_against
from vardass_engine.variance.reference import Reference

SAMPLES = 8
MOST_SAMPLE_ROWS = 2048
KEPT_SIZES = 12


def mean_and_error(samples: np.ndarray) -> tuple[float, float]:
    """The estimate of a quantity that is never negative, and its standard error."""
    scatter = (samples - samples[0]).std(ddof=1)  # exactly zero where they are equal
    return max(float(samples.mean()), 0.0), float(scatter / np.sqrt(len(samples)))


class Survey:
    """Its strata are the first that a stratified sampler with this seed builds for this side.

    Args:
        exact_rows: the most rows that are measured whole.
    """

    def __init__(
        self,
        features: Tensor,
        side: str,
        discrepancy: Discrepancy,
        method: str,
        seed: int,
        exact_rows: int,
    ) -> None:
        self.features, self.side, self.discrepancy = features, side, discrepancy
        self.method, self.seed = method, seed
        self.is_exact = len(features) <= exact_rows
        self.sample_rows = min(exact_rows // 4, MOST_SAMPLE_ROWS)
        # Through a proxy, since a cycle would keep a dropped survey's features in memory.
        self._built = lru_cache(KEPT_SIZES)(partial(Survey._build, weakref.proxy(self)))
        self._references = lru_cache(KEPT_SIZES)(partial(Survey._draw, weakref.proxy(self)))

    @cached_property
    def kernel(self) -> Kernel:
        return self.discrepancy.kernel(self.features)

    def strata(self, k: int) -> Strata:
        return self._built(k)[0]

    def lend_strata(self, sampler: Sampler) -> None:
        """Spare a new sampler with the same seed and method from building them again."""
        if isinstance(sampler, Stratified):
            strata, rng = self._built(sampler.k)
            sampler.keep(self.side, strata, deepcopy(rng))

    def references(self, k: int) -> Sequence[Reference]:
        """The whole domain, or else `SAMPLES` samples within its `k` strata."""
        return [self._whole] if self.is_exact else self._references(k)

    def stratum_variances(self, k: int) -> np.ndarray:
        """`(SAMPLES, strata)`. A row's sum is the variance of a stratified batch."""
        return _by_sample([own.stratum_variances for own in self._references(k)])

    def spreads(self, k: int) -> np.ndarray:
        """`(SAMPLES,)`, of the whole domain. `k` only says which strata guide the samples."""
        return _by_sample([own.spread for own in self.references(k)])

    def uniform_variances(self, k: int, guide: int) -> np.ndarray:
        return self.spreads(guide) * UniformBatches((1.0,), (len(self.features),)).variance(k)

    def plan_errors(self, plan: Plan, k: int) -> np.ndarray:
        """`(SAMPLES,)`, the mean `‖μ̂ − μ‖²` of a plan's batches."""
        return _by_sample(errors_against(self.references(k), plan).mean(1))

    @cached_property
    def _whole(self) -> Reference:
        return Reference.whole(self.features, self.kernel)

    def _build(self, k: int) -> tuple[Strata, np.random.Generator]:
        rng = stream(self.seed, "batches", self.side)
        return stratify(self.features, k, self.discrepancy, self.method, rng), rng

    def _draw(self, k: int) -> list[Reference]:
        within = self.features, self.kernel, self.strata(k).host_members()
        if self.is_exact:
            return [Reference.whole(*within)]
        rng = stream(self.seed, "reference", self.side)
        return [Reference.draw(*within, self.sample_rows, rng) for _ in range(SAMPLES)]


def _by_sample(values: Sequence[object] | np.ndarray) -> np.ndarray:
    return np.repeat(np.array(values), SAMPLES // len(values), 0)
