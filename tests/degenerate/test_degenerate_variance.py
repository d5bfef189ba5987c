"""The variance functions on degenerate arrays, as they are and with no preparation."""

import numpy as np
import pytest
import torch

import vardass_engine as ve
from tests.degenerate.cases import CASES
from tests.maths import dense
from vardass_engine.variance.advice import recommend
from vardass_engine.variance.curves import variance_curves
from vardass_engine.variance.estimates import batch_estimates
from vardass_engine.variance.gradients import gradient_errors
from vardass_engine.variance.measured import embedding_errors

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
both_losses = pytest.mark.parametrize("name", ["coral", "mmd"])


@pytest.mark.parametrize("case", CASES)
@both_losses
def test_values_match_the_dense_ones(case, name):
    source, target, k = CASES[case]
    loss, fitted = dense.LOSSES[name], dense.LOSSES[name].build().fit(source, target)
    if (case, name) == ("scaled by 1e8", "coral"):
        with pytest.raises(ve.InputError, match="Standardise them"):
            variance_curves(source, target, fitted, [k])
        return
    x, y = (torch.tensor(side.astype(float) - source.mean(0, float)) for side in (source, target))
    if case == "all zero":  # where the dense kernel has no median, and any gives the same
        loss = dense.LOSSES["coral"]
    gram = loss.gram(x, x, y)
    close = {"rel": 0.03 if "offset" in case else 1e-3, "abs": 1e-6 * gram.max().item() or 1e-30}
    plan = ve.plan(source, k, fitted, steps=20)
    stratified = dense.stratified_variance(gram, plan.strata.labels)
    assert ve.stratified_variance(source, plan.strata, fitted) == pytest.approx(stratified, **close)
    uniform = dense.uniform_variance(gram, k)
    assert ve.uniform_variance(source, k, fitted) == pytest.approx(uniform, **close)
    errors = dense.embedding_errors(gram, plan)
    assert embedding_errors(source, plan, fitted).mean() == pytest.approx(errors.mean(), **close)
    full = loss.loss(x, y, dense.equal_weights(len(x)), dense.equal_weights(len(y))).item()
    found = batch_estimates(source, target, fitted, k, 5)
    assert found.full_value == pytest.approx(full, **close)
    assert np.isfinite([own.rmse for own in found.samplers.values()]).all()
    advice = recommend(variance_curves(source, target, fitted, [k]), k)
    assert "nan" not in " ".join(advice.reasons)
    assert advice.level == "none" or (uniform > 0 and k > 1)


def gradients(case, name):
    source, target, k = CASES[case]
    body, bias = (torch.linspace(-1, 1.3, n).requires_grad_() for n in (12, 4))
    return gradient_errors(
        lambda rows: (rows @ body.view(3, 4) + bias).tanh(),
        lambda features: features[:, :2],
        [body, bias],
        *(torch.tensor(side).float() for side in (source, target)),
        np.arange(len(source)) % 2,
        dense.LOSSES[name].build(),
        k,
        batches=3,
    )


@pytest.mark.parametrize("case", ["all zero", "identical domains"])
@both_losses
def test_equal_domains_have_no_gradient_and_not_rounding_noise(case, name):
    assert gradients(case, name).discrepancy_norm == 0


@pytest.mark.parametrize("case", ["k above n", "k equal to n", "two rows"])
@both_losses
def test_a_batch_of_every_row_has_the_full_gradient(case, name):
    errors = gradients(case, name).discrepancy.values()
    assert [own.relative_error for own in errors] == pytest.approx([0, 0, 0], abs=1e-5)
