"""Weighted rows that stand in for a whole domain where its full-data value costs too much."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Kernel
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.sampling.base import Plan
from vardass_engine.strata.objective import spread
from vardass_engine.strata.partition import Strata
from vardass_engine.variance.domains import Domains


@dataclass(frozen=True, eq=False)
class Reference:
    """Every row of a small domain, or else about as many rows from each stratum of a large one.

    Drawn within the strata, `m` rows have about `k / m` of a stratified batch's variance. A plain
    sample could be noisier than the batches that it is meant to judge.
    """

    rows: Tensor  # (m,), stratum by stratum
    weights: Tensor  # (m,), which sum to 1
    counts: tuple[tuple[int, int], ...]  # each stratum's rows: those drawn, and all

    @classmethod
    def draw(
        cls, features: Tensor, strata: Strata | None, limit: int, rng: np.random.Generator
    ) -> Self:
        total = len(features)
        if strata is None or total <= limit:
            strata = Strata(features.new_zeros(total, dtype=torch.int64))
        members = strata.members()
        each = max(limit // len(members), 2)
        drawn = [rows[sample_rows(len(rows), each, rng)] for rows in members]
        counts = tuple((len(part), len(whole)) for part, whole in zip(drawn, members, strict=True))
        weights = torch.cat([features.new_full((m,), n / total / m) for m, n in counts])
        return cls(torch.cat(drawn), weights, counts)

    def variance(self, features: Tensor, kernel: Kernel) -> float:
        """An unbiased estimate of its own `E‖μ̂ − μ‖²`, which inflates any distance from it."""
        parts = self.rows.split([m for m, _ in self.counts])
        return sum(
            (n / len(features)) ** 2 * (1 - m / n) / (m - 1) * spread(features[rows], kernel).item()
            for rows, (m, n) in zip(parts, self.counts, strict=True)
            if m < n
        )


def references(domains: Domains, plans: dict[str, tuple[Plan, ...]], seed: int) -> list[Reference]:
    """One for each domain, drawn within the strata of the first sampler that has any."""
    rng = stream(seed, "reference")
    return [
        Reference.draw(
            features,
            next((plan.strata for plan in side if plan.strata is not None), None),
            domains.discrepancy.reference_rows,
            rng,
        )
        for features, side in zip(domains.features, zip(*plans.values(), strict=True), strict=True)
    ]
