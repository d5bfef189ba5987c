"""Closed forms for `Var = E‖μ̂ − μ‖²`, the variance of a minibatch's mean embedding.

This is not the variance of the scalar loss, which can be far smaller. An unfitted MMD measures a
rough bandwidth on the one domain that it is given; fit it to get the kernel of your loss.
"""

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.errors import InputError, require_count
from vardass_engine.sampling.base import Plan
from vardass_engine.strata.objective import spread, stratum_variances
from vardass_engine.strata.partition import Strata
from vardass_engine.tensors import Array, as_features


def uniform_variance(
    features: Array, k: int, discrepancy: Discrepancy, *, max_rows: int | None = None
) -> float:
    """`spread / k · (n − k) / (n − 1)`, for `k` rows drawn without replacement.

    Args:
        max_rows: estimate the spread, without bias, from at most this many rows.
    """
    require_count("k", k)
    features = as_features(features)
    rows = len(features)
    if k >= rows:
        return 0.0
    total = spread(features, discrepancy.kernel(features), max_rows).item()
    return total / k * (rows - k) / (rows - 1)


def stratified_variance(
    features: Array, strata: Strata, discrepancy: Discrepancy, *, max_rows: int | None = None
) -> float:
    """`n⁻² Σ_h Σ_{i<j∈S_h} d²_ij`, for one weighted draw from each stratum.

    Args:
        max_rows: estimate a stratum's spread, without bias, from at most this many rows.
    """
    features = as_features(features)
    if len(strata.labels) != len(features):
        raise InputError(f"The strata split {len(strata.labels)} rows, not {len(features)}.")
    return stratum_variances(features, strata, discrepancy.kernel(features), max_rows).sum().item()


def plan_variance(
    features: Array, plan: Plan, discrepancy: Discrepancy, *, max_rows: int | None = None
) -> float:
    """The variance of a plan's batches on `features`, which may have moved since it was made."""
    if plan.strata is None:
        return uniform_variance(features, plan.indices.shape[1], discrepancy, max_rows=max_rows)
    return stratified_variance(features, plan.strata, discrepancy, max_rows=max_rows)


def equivalent_batch_size(variance: float, uniform: float, k: int, rows: int) -> float:
    """The uniform batch size that reaches `variance`, where a batch of `k` has `uniform`."""
    if uniform == 0:
        return min(k, rows)
    # Uniform variance is proportional to 1/k − 1/n.
    return 1 / (1 / rows + (1 / k - 1 / rows) * variance / uniform)
