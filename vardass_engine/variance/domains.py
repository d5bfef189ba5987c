"""What every diagnosis starts from: checked features, one frozen kernel, and the plans."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from torch import Tensor

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.discrepancy.base import as_pair
from vardass_engine.errors import InputError, require_count
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.sampling import BASELINE, STRATIFIED
from vardass_engine.sampling.base import Plan
from vardass_engine.sampling.planning import make_sampler
from vardass_engine.tensors import Array, as_features
from vardass_engine.variance.survey import SAMPLES, Survey

BANDWIDTH_ROWS = 1024  # of both domains together: half a million distances


@dataclass(frozen=True, eq=False)
class Domains:
    """Measurements that are given the same `Domains` share its strata and its results."""

    surveys: tuple[Survey, ...]  # the source's, and the target's if there is one
    discrepancy: Discrepancy  # frozen, since variances compare only within one kernel
    exact_rows: int  # a domain with more is sampled
    # (sampler, k) → its variance by each sample of the rows, once that is measured
    variances: dict[tuple[str, int], np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        source: Array,
        target: Array | None,
        discrepancy: Discrepancy,
        method: str = "refined",
        seed: int = 0,
        exact_rows: int | None = None,
    ) -> Self:
        features: tuple[Tensor, ...] = (as_features(source),)
        if target is not None:
            features = as_pair(features[0], as_features(target))
        if not discrepancy.is_frozen:
            share, rng = BANDWIDTH_ROWS / sum(map(len, features)), stream(0, "bandwidth rows")
            samples = [x[sample_rows(len(x), max(int(share * len(x)), 2), rng)] for x in features]
            discrepancy = discrepancy.fit(samples[0], samples[-1])
        limit = exact_rows or discrepancy.reference_rows
        sides = zip(features, ("source", "target"), strict=False)
        surveys = tuple(Survey(x, side, discrepancy, method, seed, limit) for x, side in sides)
        return cls(surveys, discrepancy, limit)

    @property
    def features(self) -> tuple[Tensor, ...]:
        return tuple(survey.features for survey in self.surveys)

    @property
    def sampled_rows(self) -> int | None:
        """About how many rows of a domain stand in for all of it, or None if none is that large."""
        return next((SAMPLES * own.sample_rows for own in self.surveys if not own.is_exact), None)

    def plans(self, k: int, batches: int, samplers: Sequence[str]) -> dict[str, tuple[Plan, ...]]:
        """A plan for each domain from uniform, from stratified and from each of `samplers`."""
        return {name: self.plan(name, k, batches) for name in with_baselines(samplers)}

    def plan(self, name: str, k: int, batches: int) -> tuple[Plan, ...]:
        require_count("The number of batches", batches)
        sampler = make_sampler(name, k, self.surveys[0].seed, self.surveys[0].method)
        if sampler.needs_pair and len(self.surveys) == 1:
            raise InputError(f"The {name} sampler needs a target as well as a source.")
        for survey in self.surveys:
            survey.lend_strata(sampler)
        if len(self.surveys) == 1:
            return (sampler.plan(self.features[0], self.discrepancy, batches, "source"),)
        source, target = self.features
        return sampler.plan_pair(source, target, self.discrepancy, batches)


def with_baselines(samplers: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([BASELINE, STRATIFIED, *samplers]))
