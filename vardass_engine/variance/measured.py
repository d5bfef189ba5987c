"""The error of each batch's mean embedding, measured and not taken from a formula."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.randomness import stream
from vardass_engine.sampling.base import Plan
from vardass_engine.tensors import Array, as_features
from vardass_engine.variance.reference import Reference

BLOCK_VALUES = 2**18  # of a block of batches: their features, or their kernel matrices
# An error is a difference of terms the size of ‖μ̂‖², and these are shares of that.
SINGLE_PRECISION_LIMIT = 2e-4  # a smaller error is computed again in float64
ROUNDING = 1e-12  # what float32 weights leave of an error of zero


def embedding_errors(
    features: Array, plan: Plan, discrepancy: Discrepancy, *, max_rows: int | None = None
) -> np.ndarray:
    """`‖μ̂ − μ‖²` of each batch of a plan, `(steps,)`. Its expectation is `plan_variance`.

    Past `max_rows`, by default the loss's `reference_rows`, `μ` is that of a sample, whose own
    variance is subtracted.
    """
    features = as_features(features)
    kernel, limit = discrepancy.kernel(features), max_rows or discrepancy.reference_rows
    reference = Reference.whole(features, kernel)
    if len(features) > limit:
        members = reference.drawn if plan.strata is None else plan.strata.host_members()
        reference = Reference.draw(features, kernel, members, limit, stream(0, "reference"))
    return errors_against([reference], plan)[0].clip(0)


def errors_against(references: Sequence[Reference], plan: Plan) -> np.ndarray:
    """`(references, steps)` unbiased estimates of `‖μ̂ − μ‖²`, which can be below zero."""
    features, kernel = references[0].features, references[0].kernel
    rows, places = plan.indices.unique(return_inverse=True)
    for dtype in dict.fromkeys([features.dtype, torch.float64]):
        drawn = features[rows].to(dtype)
        blocks = batch_blocks(drawn, Plan(places, plan.weights), places.shape[1])
        own = torch.cat([kernel.embedding_norm(*block) for block in blocks]).double()
        errors = own.repeat(len(references), 1)
        for distances, whole in zip(errors, references, strict=True):
            points, shares = features[whole.rows].to(dtype), whole.weights.to(dtype)
            products = kernel.embedding_products(drawn, points, shares)[places]
            distances += whole.norm(dtype) - 2 * (products.double() * plan.weights).sum(1)
        if errors.mean() > SINGLE_PRECISION_LIMIT * own.mean():
            break
    errors -= errors.new_tensor([[whole.variance] for whole in references])
    return errors.where(errors.abs() > ROUNDING * own.abs(), 0).cpu().numpy()


def batch_blocks(features: Tensor, plan: Plan, k: int) -> Iterator[tuple[Tensor, Tensor]]:
    """`(steps, k, d)` features and `(steps, k)` weights, a few steps at a time."""
    steps = max(BLOCK_VALUES // (k * max(k, features.shape[1])), 1)
    for rows, weights in zip(plan.indices.split(steps), plan.weights.split(steps), strict=True):
        yield features[rows], weights.to(features)
