"""Uniform and stratified minibatches of one stratification, with how far each strays."""

from dataclasses import dataclass

import numpy as np

from vardass_engine.exploring.stratification import Stratification
from vardass_engine.sampling import BASELINE, STRATIFIED
from vardass_engine.sampling.base import Plan
from vardass_engine.variance.measured import embedding_errors

DRAWS = 300


@dataclass(frozen=True, eq=False)
class Batches:
    """One sampler's draws. A batch holds both domains' rows."""

    rows: np.ndarray  # (draws, rows a batch)
    weights: np.ndarray  # the same shape; each domain's sum to 1
    errors: np.ndarray  # (draws,), ‖μ̂ − μ‖² summed over the domains

    def missed(self, draw: int, stratification: Stratification) -> np.ndarray:
        """The strata that a draw has no row of."""
        return np.setdiff1d(stratification.table.index, stratification.of_row[self.rows[draw]])


def draw_batches(stratification: Stratification) -> dict[str, Batches]:
    domains, spans = stratification.domains, stratification.view.spans.values()

    def measured(plans: tuple[Plan, ...]) -> Batches:
        sides = list(zip(plans, domains.features, spans, strict=True))
        rows = [plan.indices.numpy() + span.start for plan, _, span in sides]
        errors = [embedding_errors(x, plan, domains.discrepancy) for plan, x, _ in sides]
        weights = np.hstack([plan.weights.numpy() for plan in plans])
        return Batches(np.hstack(rows), weights, np.sum(errors, 0))

    plans = domains.plans(stratification.k, DRAWS, [BASELINE, STRATIFIED])
    return {sampler: measured(own) for sampler, own in plans.items()}
