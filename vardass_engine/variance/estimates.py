"""What single minibatches give, beside the full data."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.errors import InputError
from vardass_engine.randomness import stream
from vardass_engine.sampling.base import Plan
from vardass_engine.tensors import Array, as_features
from vardass_engine.variance.domains import Domains
from vardass_engine.variance.reference import Reference, references

BLOCK_VALUES = 2**18  # of a block of batches: their features, or their kernel matrices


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


def batch_estimates(
    source: Array,
    target: Array,
    discrepancy: Discrepancy,
    k: int,
    batches: int = 200,
    method: str = "refined",
    seed: int = 0,
) -> BatchEstimates:
    """The loss on `batches` minibatches of `k` rows a domain, all with one frozen bandwidth."""
    if target is None:
        raise InputError("The loss compares two domains, so its estimates need a target.")
    domains = Domains.of(source, target, discrepancy)
    plans = domains.plans(k, batches, method, seed)
    full_value = _full_value(domains, references(domains, plans, seed))
    samplers = {}
    for name, pair in plans.items():
        sides = [_batches(x, plan, k) for x, plan in zip(domains.features, pair, strict=True)]
        losses = [domains.discrepancy(x, y, w, v) for (x, w), (y, v) in zip(*sides, strict=True)]
        values = torch.cat(losses).double().cpu().numpy()
        errors = values - full_value
        rmse = float(np.sqrt(np.square(errors).mean()))
        samplers[name] = Estimates(values, float(errors.mean()), float(values.var()), rmse)
    return BatchEstimates(full_value, samplers, domains.sampled_rows)


def embedding_errors(features: Array, plan: Plan, discrepancy: Discrepancy) -> np.ndarray:
    """`‖μ̂ − μ‖²` of each batch of a plan, `(steps,)`. Its expectation is `plan_variance`.

    Past `discrepancy.reference_rows`, `μ` is a sample's, whose own variance is subtracted.
    """
    features = as_features(features)
    kernel = discrepancy.kernel(features)
    whole = Reference.draw(
        features, plan.strata, discrepancy.reference_rows, stream(0, "reference")
    )
    points = features[whole.rows]
    drawn, places = plan.indices.unique(return_inverse=True)
    products = kernel.embedding_products(features[drawn], points, whole.weights)[places]
    own = [kernel.embedding_norm(*b) for b in _batches(features, plan, plan.indices.shape[1])]
    errors = torch.cat(own).double() - 2 * (products.double() * plan.weights).sum(1)
    errors += kernel.embedding_norm(points, whole.weights).item() - whole.variance(features, kernel)
    return errors.clamp_min(0).cpu().numpy()


def _full_value(domains: Domains, wholes: list[Reference]) -> float:
    loss, sides = domains.discrepancy, list(zip(domains.features, wholes, strict=True))
    value = loss(*(x[whole.rows] for x, whole in sides), *(whole.weights for whole in wholes))
    # E[MMD̂²] = MMD² + Var_s + Var_t holds for these samples as for any batch.
    return max(value.item() - sum(whole.variance(x, loss.kernel(x)) for x, whole in sides), 0.0)


def _batches(features: Tensor, plan: Plan, k: int) -> Iterator[tuple[Tensor, Tensor]]:
    """`(steps, k, d)` features and `(steps, k)` weights, a few steps at a time."""
    steps = max(BLOCK_VALUES // (k * max(k, features.shape[1])), 1)
    for rows, weights in zip(plan.indices.split(steps), plan.weights.split(steps), strict=True):
        yield features[rows], weights.to(features)
