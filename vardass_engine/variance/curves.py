"""Variance against batch size, and the uniform batch that each sampler's batch is worth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Self

import numpy as np

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.errors import InputError, require_count
from vardass_engine.sampling import BASELINE, DIAGNOSED, STRATIFIED
from vardass_engine.tensors import Array
from vardass_engine.variance.domains import Domains, with_baselines
from vardass_engine.variance.exact import UniformBatches
from vardass_engine.variance.survey import Survey, mean_and_error

PLAN_STEPS = 50  # behind each value that has no closed form


@dataclass(frozen=True, eq=False)
class VarianceCurves:
    """For each sampler, one value a batch size."""

    sizes: tuple[int, ...]  # rows a domain, ascending
    variance: dict[str, np.ndarray]  # Var_s + Var_t of the mean embedding
    equivalent: dict[str, np.ndarray]  # the uniform batch size with that variance
    sampled_rows: int | None  # a domain's spreads were estimated on so many rows; None if exact
    standard_error: dict[str, np.ndarray] = field(default_factory=dict)  # due to that sampling

    @classmethod
    def measure(
        cls,
        domains: Domains,
        sizes: Sequence[int],
        samplers: Sequence[str] = DIAGNOSED,
        progress: Callable[[str, float], object] = lambda text, share: None,
    ) -> Self:
        """`progress(text, share)` may raise to stop. What was measured stays in `domains`."""
        if len(sizes) == 0:
            raise InputError("Name at least one batch size.")
        for size in sizes:
            require_count("A batch size", size)
        ascending = tuple(sorted(set(map(int, sizes))))
        names, known = with_baselines(samplers), domains.variances
        finest = ascending[-1]  # its strata give the most precise samples of the whole domain
        wanted = [key for key in product(names[1:], ascending) if key not in known]
        for done, (name, size) in enumerate(wanted):
            progress(f"Measuring {name} batches of {size:,}", done / len(wanted))
            known[name, size] = _samples(domains, name, size, finest)
        found = known | {(BASELINE, k): _samples(domains, BASELINE, k, finest) for k in ascending}
        spreads = tuple(float(survey.spreads(finest).mean()) for survey in domains.surveys)
        uniform = UniformBatches(spreads, tuple(map(len, domains.features)))
        variance, equivalent, errors = {}, {}, {}
        for name in names:
            estimates = [mean_and_error(found[name, size]) for size in ascending]
            variance[name], errors[name] = np.array(estimates).T
            equivalent[name] = np.array([*map(uniform.equivalent_size, variance[name])])
        return cls(ascending, variance, equivalent, domains.sampled_rows, errors)

    def gain(self, sampler: str, size: int) -> float:
        """Uniform's variance over the sampler's: 1 if neither has any, and infinite if it alone."""
        uniform, own = (float(self.variance[name][self._at(size)]) for name in (BASELINE, sampler))
        return uniform / own if own > 0 else np.inf if uniform > 0 else 1.0

    def best(self, size: int) -> str:
        """The sampler, other than uniform, with the least variance."""
        rivals = [name for name in self.variance if name != BASELINE]
        return min(rivals, key=lambda name: self.variance[name][self._at(size)])

    def sentence(self, sampler: str, size: int) -> str:
        if self.variance[BASELINE][self._at(size)] == 0:
            return f"A uniform batch of {size:,} already has no variance."
        equivalent = self.equivalent[sampler][self._at(size)]
        return (
            f"A {sampler} batch of {size:,} is as precise as a uniform batch of {equivalent:,.0f}."
        )

    def _at(self, size: int) -> int:
        if size not in self.sizes:
            raise InputError(f"Batch size {size} is not among those measured: {self.sizes}.")
        return self.sizes.index(size)


def variance_curves(
    source: Array,
    target: Array | None,
    discrepancy: Discrepancy,
    sizes: Sequence[int],
    method: str = "refined",
    seed: int = 0,
    samplers: Sequence[str] = DIAGNOSED,
) -> VarianceCurves:
    """Each sampler's `plan_variance`, with strata built on every row at each size."""
    return VarianceCurves.measure(
        Domains.of(source, target, discrepancy, method, seed), sizes, samplers
    )


def _samples(domains: Domains, sampler: str, k: int, finest: int) -> np.ndarray:
    """`Var_s + Var_t` by each sample of the rows."""

    def closed_form(survey: Survey, stratified: bool) -> np.ndarray:
        if stratified:
            return survey.stratum_variances(k).sum(1)
        return survey.uniform_variances(k, finest)

    if sampler in (BASELINE, STRATIFIED):  # they need no plan
        return np.sum([closed_form(own, sampler == STRATIFIED) for own in domains.surveys], 0)
    sides = [
        closed_form(own, plan.strata is not None)
        if plan.has_closed_form
        else own.plan_errors(plan, k)
        for own, plan in zip(domains.surveys, domains.plan(sampler, k, PLAN_STEPS), strict=True)
    ]
    return np.sum(sides, 0)
