"""The contract that every registered sampler keeps, and then what is particular to each."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from tests.maths import dense
from vardass_engine.discrepancy import CORAL, MMD
from vardass_engine.errors import InputError
from vardass_engine.sampling import SAMPLERS
from vardass_engine.sampling.planning import make_sampler, plan, plan_pair
from vardass_engine.variance.exact import plan_variance

every_sampler = pytest.mark.parametrize("sampler", SAMPLERS)
SOURCE, TARGET = dense.clusters(61, 4, 0), dense.clusters(45, 4, 1, shift=0.4)


@every_sampler
@pytest.mark.parametrize("k", [1, 8, 50, 70])
def test_batches_hold_distinct_rows_whose_weights_sum_to_one(sampler, k):
    plans = plan_pair(SOURCE, TARGET, k, MMD(), sampler, steps=23)
    for rows, made in zip((61, 45), plans, strict=True):
        assert made.indices.shape == made.weights.shape == (23, min(k, rows))
        assert made.indices.dtype == torch.int64
        assert 0 <= made.indices.min() <= made.indices.max() < rows
        assert (made.indices.sort(1).values.diff(dim=1) > 0).all()
        assert (made.weights > 0).all()
        assert_close(made.weights.sum(1), torch.ones(23), check_dtype=False)


@every_sampler
def test_each_seed_and_side_has_its_own_stream(sampler):
    first, again, other = (
        plan_pair(SOURCE, SOURCE, 8, CORAL(), sampler, seed=s) for s in (1, 1, 2)
    )
    assert all(a.indices.equal(b.indices) for a, b in zip(first, again, strict=True))
    assert not first[0].indices.equal(other[0].indices)
    assert not first[0].indices.equal(first[1].indices)


@every_sampler
def test_weighted_means_are_unbiased(sampler):
    """Every row's mean weight is 1/n, so the weighted mean of anything is unbiased."""
    made, _ = plan_pair(SOURCE, TARGET, 8, CORAL(), sampler, steps=6000)
    assert_close(dense.row_weights(made, 61).mean(0), dense.equal_weights(61), rtol=0.04, atol=0)


@every_sampler
def test_the_first_batch_is_unbiased_too(sampler):
    features = SOURCE[:12]
    firsts = [plan(features, 3, CORAL(), sampler, steps=1, seed=seed) for seed in range(200)]
    weights = torch.cat([dense.row_weights(made, 12) for made in firsts])
    assert max(dense.standard_errors_from(column, 1 / 12) for column in weights.T) < 4


@every_sampler
@pytest.mark.parametrize("loss", dense.LOSSES.values(), ids=dense.LOSSES)
def test_closed_form_variance_equals_monte_carlo(sampler, loss):
    fitted = loss.build().fit(SOURCE, TARGET)
    made, _ = plan_pair(SOURCE, TARGET, 8, fitted, sampler, steps=3000)
    errors = dense.embedding_errors(loss.gram(SOURCE, SOURCE, TARGET), made)
    assert dense.standard_errors_from(errors, plan_variance(SOURCE, made, fitted)) < 4


@every_sampler
@pytest.mark.parametrize("name", ["mmd", "laplacian", "linear", "polynomial"])
def test_minibatch_mmd_exceeds_the_full_value_by_both_variances(sampler, name):
    mmd = dense.MMDS[name].build().fit(SOURCE, TARGET)
    s, t = plan_pair(SOURCE, TARGET, 6, mmd, sampler, steps=4000)
    values = mmd(SOURCE[s.indices], TARGET[t.indices], s.weights, t.weights)
    full = dense.MMDS[name].loss(SOURCE, TARGET, dense.equal_weights(61), dense.equal_weights(45))
    variance = plan_variance(SOURCE, s, mmd) + plan_variance(TARGET, t, mmd)
    assert dense.standard_errors_from(values, full.item() + variance) < 4
    assert dense.standard_errors_from(values, full.item()) > 8


def test_a_uniform_epoch_repeats_no_row_across_plans():
    sampler = make_sampler("uniform", 8, seed=0)
    drawn = torch.cat([sampler.plan(SOURCE, CORAL(), steps, "source").indices for steps in (3, 11)])
    assert [len(epoch.unique()) for epoch in drawn.split(61 // 8)] == [56, 56]


def test_a_stratified_column_cycles_through_its_stratum():
    made = plan(SOURCE, 5, CORAL(), "stratified", steps=130)
    for h, column in enumerate(made.indices.T):
        members = (made.strata.labels == h).nonzero().flatten()
        assert made.weights[:, h].tolist() == pytest.approx([len(members) / 61] * 130)
        for turn in column.split(len(members))[:-1]:
            assert turn.sort().values.equal(members)


def test_a_rebuild_continues_from_the_last_strata():
    features, sampler = dense.clusters(300, 4, 0), make_sampler("stratified", 8, seed=0)
    first, second = (sampler.plan(features, MMD(), 5, "source").strata.labels for _ in range(2))
    assert (first == second).double().mean() > 0.85


@pytest.mark.parametrize(
    ("options", "message"),
    [({"sampler": "best"}, "Unknown sampler"), ({"steps": 0}, "steps must"), ({"k": 0}, "k must")],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        plan(np.eye(4), **{"k": 2, "discrepancy": CORAL()} | options)
