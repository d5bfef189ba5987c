"""What single minibatches give, beside the full data."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Self

import numpy as np
import torch

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.errors import InputError
from vardass_engine.sampling import DIAGNOSED
from vardass_engine.tensors import Array
from vardass_engine.variance.domains import Domains
from vardass_engine.variance.measured import batch_blocks
from vardass_engine.variance.survey import SAMPLES, mean_and_error

BATCHES = 200


@dataclass(frozen=True, eq=False)
class Estimates:
    """One sampler's minibatch values of the scalar loss. `rmse² = bias² + variance`."""

    values: np.ndarray  # (batches,)
    bias: float
    variance: float
    rmse: float


@dataclass(frozen=True, eq=False)
class BatchEstimates:
    full_value: float
    samplers: dict[str, Estimates]
    sampled_rows: int | None  # the full value was estimated on so many rows a domain; None if exact
    full_value_error: float  # its standard error, which is also part of each bias's

    @classmethod
    def measure(
        cls, domains: Domains, k: int, batches: int = BATCHES, samplers: Sequence[str] = DIAGNOSED
    ) -> Self:
        if len(domains.surveys) == 1:
            raise InputError("The loss compares two domains, so its estimates need a target.")
        plans, loss = domains.plans(k, batches, samplers), domains.discrepancy
        full_value, full_value_error = mean_and_error(_full_values(domains, k))
        estimates = {}
        for name, pair in plans.items():
            sides = [batch_blocks(*side, k) for side in zip(domains.features, pair, strict=True)]
            losses = [loss(x, y, w, v) for (x, w), (y, v) in zip(*sides, strict=True)]
            values = torch.cat(losses).double().cpu().numpy()
            errors = values - full_value
            rmse = float(np.sqrt(np.square(errors).mean()))
            estimates[name] = Estimates(values, float(errors.mean()), float(values.var()), rmse)
        return cls(full_value, estimates, domains.sampled_rows, full_value_error)


def batch_estimates(
    source: Array,
    target: Array,
    discrepancy: Discrepancy,
    k: int,
    batches: int = BATCHES,
    method: str = "refined",
    seed: int = 0,
    samplers: Sequence[str] = DIAGNOSED,
) -> BatchEstimates:
    """The loss on `batches` minibatches of `k` rows a domain, all with one frozen bandwidth."""
    domains = Domains.of(source, target, discrepancy, method, seed)
    return BatchEstimates.measure(domains, k, batches, samplers)


def _full_values(domains: Domains, k: int) -> np.ndarray:
    """The loss by each sample of the rows. A small domain is used whole each time."""
    sides = [islice(cycle(survey.references(k)), SAMPLES) for survey in domains.surveys]
    pairs, values = list(zip(*sides, strict=True)), {}
    for pair in dict.fromkeys(pairs):
        loss = domains.discrepancy(
            *(own.features[own.rows] for own in pair), *(own.weights for own in pair)
        )
        # E[MMD̂²] = MMD² + Var_s + Var_t holds for these samples as for any batch.
        values[pair] = loss.item() - sum(own.variance for own in pair)
    return np.array([values[pair] for pair in pairs])
