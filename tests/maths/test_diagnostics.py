"""Variance curves, minibatch estimates and embedding errors."""

import numpy as np
import pytest
import torch

from tests.maths import dense
from vardass_engine.discrepancy import CORAL, MMD
from vardass_engine.errors import InputError
from vardass_engine.sampling import SAMPLERS
from vardass_engine.sampling.planning import plan, plan_pair
from vardass_engine.variance.curves import PLAN_STEPS, variance_curves
from vardass_engine.variance.estimates import batch_estimates
from vardass_engine.variance.exact import plan_variance
from vardass_engine.variance.measured import embedding_errors

SOURCE, TARGET = dense.clusters(120, 4, 0), dense.clusters(40, 4, 1, shift=0.5)
some_losses = pytest.mark.parametrize("name", ["mmd", "coral", "skada-mmd", "polynomial"])


@some_losses
def test_curves_sum_both_domains_in_one_kernel(name):
    loss = dense.LOSSES[name]
    grams = [loss.gram(side, SOURCE, TARGET) for side in (SOURCE, TARGET)]
    curves = variance_curves(SOURCE, TARGET, loss.build(), [64, 4, 16, 4], seed=2)
    assert (curves.sizes, curves.sampled_rows) == ((4, 16, 64), None)
    assert list(curves.variance) == list(curves.equivalent) == ["uniform", "stratified", "balanced"]
    assert curves.equivalent["uniform"] == pytest.approx([4, 16, 64])
    for at, k in enumerate(curves.sizes):
        plans = plan_pair(SOURCE, TARGET, k, loss.build().fit(SOURCE, TARGET), seed=2)
        stratified = sum(map(dense.stratified_variance, grams, [p.strata.labels for p in plans]))
        uniform = sum(dense.uniform_variance(gram, k) for gram in grams)
        assert curves.variance["uniform"][at] == pytest.approx(uniform)
        assert curves.variance["stratified"][at] == pytest.approx(stratified)
        assert curves.gain("stratified", k) == pytest.approx(uniform / stratified)
        size = curves.equivalent["stratified"][at]
        assert sum(dense.uniform_variance(gram, size) for gram in grams) == pytest.approx(
            stratified
        )


def test_curves_of_one_set_and_their_sentence():
    curves = variance_curves(SOURCE.numpy(), None, CORAL(), [8, 200])
    gram = dense.CORALS["coral"].gram(SOURCE, SOURCE, SOURCE)
    assert curves.variance["uniform"] == pytest.approx([dense.uniform_variance(gram, 8), 0])
    assert curves.equivalent["stratified"][1] == pytest.approx(120)
    assert curves.gain("stratified", 200) == 1
    size = round(curves.equivalent["stratified"][0])
    expected = f"A stratified batch of 8 is as precise as a uniform batch of {size}."
    assert curves.sentence("stratified", 8) == expected


def test_a_frozen_bandwidth_is_kept():
    wide = MMD().fit(5 * SOURCE, 5 * TARGET)
    gram = dense.MMDS["mmd"].gram(SOURCE, 5 * SOURCE, 5 * TARGET)
    variance = variance_curves(SOURCE, None, wide, [8]).variance["uniform"]
    assert variance == pytest.approx([dense.uniform_variance(gram, 8)])


def test_a_new_sampler_appears_in_the_results(monkeypatch):
    monkeypatch.setitem(SAMPLERS, "twin", SAMPLERS["stratified"])
    both = ["stratified", "twin"]
    curves = variance_curves(SOURCE, TARGET, CORAL(), [8], samplers=both)
    estimates = batch_estimates(SOURCE, TARGET, CORAL(), 8, batches=5, samplers=both).samplers
    assert curves.variance["twin"] == curves.variance["stratified"]
    assert estimates["twin"].rmse == estimates["stratified"].rmse


@some_losses
@pytest.mark.parametrize("k", [6, 50])
def test_estimates_are_the_loss_of_each_batch(name, k, monkeypatch):
    monkeypatch.setattr("vardass_engine.variance.measured.BLOCK_VALUES", 100)
    loss = dense.LOSSES[name]
    found = batch_estimates(SOURCE, TARGET, loss.build(), k, batches=7, seed=1, samplers=SAMPLERS)
    full = loss.loss(SOURCE, TARGET, dense.equal_weights(120), dense.equal_weights(40)).item()
    assert found.full_value == pytest.approx(full)
    fitted = loss.build().fit(SOURCE, TARGET)
    for sampler in SAMPLERS:
        s, t = plan_pair(SOURCE, TARGET, k, fitted, sampler, steps=7, seed=1)
        batches = SOURCE[s.indices], TARGET[t.indices], s.weights.double(), t.weights.double()
        values = np.array([loss.loss(*b, (SOURCE, TARGET)) for b in zip(*batches, strict=True)])
        estimates = found.samplers[sampler]
        assert estimates.values == pytest.approx(values, rel=1e-5)
        assert estimates.bias == pytest.approx(values.mean() - full, rel=1e-4)
        assert estimates.variance == pytest.approx(values.var(), rel=1e-3)
        assert estimates.rmse**2 == pytest.approx(estimates.bias**2 + estimates.variance)


@pytest.mark.parametrize("sampler", ["uniform", "stratified"])
@pytest.mark.parametrize("loss", dense.LOSSES.values(), ids=dense.LOSSES)
def test_embedding_errors_match_the_dense_ones_and_the_closed_form(sampler, loss):
    fitted = loss.build().fit(SOURCE, TARGET)
    made = plan(SOURCE, 8, fitted, sampler, steps=1000)
    errors = embedding_errors(SOURCE, made, fitted)
    expected = dense.embedding_errors(loss.gram(SOURCE, SOURCE, TARGET), made)
    assert errors == pytest.approx(expected, rel=1e-4)
    assert dense.standard_errors_from(errors, plan_variance(SOURCE, made, fitted)) < 4


@pytest.mark.parametrize("name", ["mmd", "coral"])
def test_curves_without_a_closed_form_are_the_mean_error_of_a_plan(name):
    loss, measured = dense.LOSSES[name], ["balanced", "ordered", "kmeans++", "dpp"]
    fitted = loss.build().fit(SOURCE, TARGET)
    curves = variance_curves(SOURCE, TARGET, fitted, [8], samplers=measured)
    grams = [loss.gram(side, SOURCE, TARGET) for side in (SOURCE, TARGET)]
    for sampler in measured:
        plans = plan_pair(SOURCE, TARGET, 8, fitted, sampler, PLAN_STEPS)
        errors = sum(map(dense.embedding_errors, grams, plans))
        assert curves.variance[sampler] == pytest.approx([errors.mean()], rel=1e-5)
    assert curves.best(8) == "balanced"


@pytest.mark.parametrize("name", ["mmd", "coral"])
def test_sampled_rows_stand_in_for_a_large_domain(name, monkeypatch):
    source, target = dense.clusters(1500, 24, 0), dense.clusters(1200, 24, 1, shift=0.3)
    loss = dense.LOSSES[name].build().fit(source[:100], target[:100])

    def measure():
        curves = variance_curves(source, target, loss, [8])
        estimates = batch_estimates(source, target, loss, 8, batches=2)
        assert curves.sampled_rows == estimates.sampled_rows
        errors = embedding_errors(source, plan(source, 8, loss), loss)
        variances = [values[0] for values in curves.variance.values()]
        return curves.sampled_rows, [*variances, estimates.full_value, errors.mean()]

    exact = measure()
    monkeypatch.setattr(type(loss), "reference_rows", 600)
    sampled = measure()
    assert (exact[0], sampled[0]) == (None, 1200)
    assert sampled[1] == pytest.approx(exact[1], rel=0.15)


def test_the_variance_of_a_reference_sample_is_taken_out(monkeypatch):
    """Left in, these 16 rows would add about half to each figure."""
    monkeypatch.setattr(MMD, "reference_rows", 16)
    noise = torch.tensor(np.random.default_rng(0).normal(size=(2, 200, 100)))
    source, target, mmd = noise[0], noise[1] + 0.6, MMD([10.0])
    for sampler in ("uniform", "stratified"):
        made = plan(source, 8, mmd, sampler)
        mean = embedding_errors(source, made, mmd).mean()
        assert mean == pytest.approx(plan_variance(source, made, mmd), rel=0.15)
    found = [batch_estimates(source, target, mmd, 8, 1, seed=s).full_value for s in range(20)]
    assert np.mean(found) == pytest.approx(mmd(source, target).item(), rel=0.1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: variance_curves(SOURCE, TARGET, CORAL(), []), "at least one batch size"),
        (lambda: variance_curves(SOURCE, TARGET, CORAL(), [0]), "whole number"),
        (lambda: variance_curves(SOURCE, TARGET[:, :2], CORAL(), [4]), "same number of features"),
        (lambda: variance_curves(SOURCE, None, CORAL(), [4]).gain("uniform", 5), "not among"),
        (lambda: variance_curves(SOURCE, None, CORAL(), [4], samplers=["ordered"]), "a target"),
        (lambda: batch_estimates(SOURCE, None, CORAL(), 4), "need a target"),
        (lambda: batch_estimates(SOURCE, TARGET, CORAL(), 4, batches=0), "number of batches"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()
