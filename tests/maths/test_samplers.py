"""The contract that every registered sampler keeps, and the two with a closed form."""

import numpy as np
import pytest
import torch
from safetensors.numpy import load, save
from torch.testing import assert_close

from tests.maths import dense
from tests.maths.dense import assert_valid
from vardass_engine.discrepancy import CORAL, MMD
from vardass_engine.errors import InputError
from vardass_engine.sampling import SAMPLERS
from vardass_engine.sampling.class_balanced import ClassBalanced
from vardass_engine.sampling.planning import make_sampler, plan, plan_pair
from vardass_engine.variance.exact import plan_variance

UNBIASED = [name for name in SAMPLERS if make_sampler(name, 1, 0).unbiased]
every_sampler = pytest.mark.parametrize("sampler", SAMPLERS)
every_unbiased_sampler = pytest.mark.parametrize("sampler", UNBIASED)
with_closed_form = pytest.mark.parametrize("sampler", ["uniform", "stratified"])
SOURCE, TARGET = dense.clusters(61, 4, 0), dense.clusters(45, 4, 1, shift=0.4)


@every_sampler
@pytest.mark.parametrize("k", [1, 8, 50, 70])
def test_batches_hold_distinct_rows_whose_weights_sum_to_one(sampler, k):
    plans = plan_pair(SOURCE, TARGET, k, MMD(), sampler, steps=23)
    for rows, made in zip((61, 45), plans, strict=True):
        assert_valid(made, rows, k, 23)


AWKWARD = {
    "one row": SOURCE[:1],
    "two rows": SOURCE[:2],
    "one feature": SOURCE[:, :1],
    "all zero": torch.zeros(20, 4),
    "all equal": torch.full((20, 4), 0.3),
    "three distinct rows": SOURCE[:3].repeat(20, 1).float(),
    "one row apart": torch.cat([torch.ones(59, 4), torch.zeros(1, 4)]),
    "far from zero": SOURCE + 1e6,
    "tiny": SOURCE.float() * 1e-8,
    "half precision": SOURCE.half(),
}


@every_sampler
@pytest.mark.parametrize("loss", [MMD(), CORAL()], ids=["mmd", "coral"])
@pytest.mark.parametrize("features", AWKWARD.values(), ids=AWKWARD)
def test_tiny_and_duplicate_heavy_data(sampler, loss, features):
    for k, steps in ((2, 1), (8, 5)):
        for made in plan_pair(features, features.flip(0), k, loss, sampler, steps):
            assert_valid(made, len(features), k, steps)
            assert 0 <= plan_variance(features, made, loss) < np.inf


@every_sampler
@pytest.mark.parametrize("loss", [MMD(), CORAL()], ids=["mmd", "coral"])
def test_autocast_changes_nothing(sampler, loss):
    pair = SOURCE.float(), TARGET.float()
    plain = plan_pair(*pair, 8, loss, sampler, steps=60)
    with torch.autocast("cpu"):
        mixed = plan_pair(*pair, 8, loss, sampler, steps=60)
        median = MMD().fit(*pair).median
    assert median == MMD().fit(*pair).median
    assert all(a.indices.equal(b.indices) for a, b in zip(plain, mixed, strict=True))


@every_sampler
def test_each_seed_and_side_has_its_own_stream(sampler):
    first, again, other = (
        plan_pair(SOURCE, SOURCE, 8, CORAL(), sampler, seed=s) for s in (1, 1, 2)
    )
    assert all(a.indices.equal(b.indices) for a, b in zip(first, again, strict=True))
    assert not first[0].indices.equal(other[0].indices)
    assert not first[0].indices.equal(first[1].indices)


@every_unbiased_sampler
def test_weighted_means_are_unbiased(sampler):
    """Every row's mean weight is 1/n, so the weighted mean of anything is unbiased."""
    made, _ = plan_pair(SOURCE, TARGET, 8, CORAL(), sampler, steps=6000)
    assert_close(dense.row_weights(made, 61).mean(0), dense.equal_weights(61), rtol=0.04, atol=0)


@every_unbiased_sampler
def test_each_step_is_unbiased_by_itself(sampler):
    pairs = [plan_pair(SOURCE[:12], TARGET[:12], 3, CORAL(), sampler, 3, s) for s in range(200)]
    weights = torch.stack([torch.cat([dense.row_weights(p, 12) for p in pair]) for pair in pairs])
    assert max(dense.standard_errors_from(column, 1 / 12) for column in weights.flatten(1).T) < 4


@pytest.mark.parametrize("sampler", sorted(set(SAMPLERS) - set(UNBIASED)))
def test_a_sampler_that_admits_bias_favours_the_outlier(sampler):
    features = torch.cat([SOURCE, SOURCE[:1] + 50])
    made = plan(features, 8, CORAL(), sampler, steps=300)
    assert dense.row_weights(made, 62).mean(0)[-1] > 2 / 62


@with_closed_form
@pytest.mark.parametrize("loss", dense.LOSSES.values(), ids=dense.LOSSES)
def test_closed_form_variance_equals_monte_carlo(sampler, loss):
    fitted = loss.build().fit(SOURCE, TARGET)
    made, _ = plan_pair(SOURCE, TARGET, 8, fitted, sampler, steps=3000)
    errors = dense.embedding_errors(loss.gram(SOURCE, SOURCE, TARGET), made)
    assert dense.standard_errors_from(errors, plan_variance(SOURCE, made, fitted)) < 4


@pytest.mark.parametrize("sampler", ["uniform", "stratified", "balanced"])
@pytest.mark.parametrize("name", ["mmd", "laplacian", "linear", "polynomial"])
def test_minibatch_mmd_exceeds_the_full_value_by_both_variances(sampler, name):
    mmd = dense.MMDS[name].build().fit(SOURCE, TARGET)
    s, t = plan_pair(SOURCE, TARGET, 6, mmd, sampler, steps=4000)
    values = mmd(SOURCE[s.indices], TARGET[t.indices], s.weights, t.weights)
    full = dense.MMDS[name].loss(SOURCE, TARGET, dense.equal_weights(61), dense.equal_weights(45))
    variance = plan_variance(SOURCE, s, mmd) + plan_variance(TARGET, t, mmd)
    assert dense.standard_errors_from(values, full.item() + variance) < 4
    assert dense.standard_errors_from(values, full.item()) > 6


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


@pytest.mark.parametrize("name", [*SAMPLERS, "class-balanced"])
@pytest.mark.parametrize("earlier_plans", [0, 2])
def test_a_restored_sampler_makes_the_plans_that_it_would_have_made(name, earlier_plans):
    def build(seed):
        if name in SAMPLERS:
            return make_sampler(name, 8, seed)
        return ClassBalanced(8, seed, torch.arange(len(SOURCE)) % 3)

    def plans(sampler, count):
        pairs = [sampler.plan_pair(SOURCE, TARGET, MMD(), 5) for _ in range(count)]
        return [(made.indices, made.weights) for pair in pairs for made in pair]

    original, resumed = build(0), build(1)
    plans(original, earlier_plans)
    plans(resumed, 1)
    state = original.state()
    expected = plans(original, 2)
    resumed.restore(load(save(state)))
    assert_close(plans(resumed, 2), expected, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampler": "best"}, "Unknown sampler"),
        ({"sampler": "ordered"}, "Use plan_pair"),
        ({"steps": 0}, "steps must"),
        ({"k": 0}, "k must"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        plan(np.eye(4), **{"k": 2, "discrepancy": CORAL()} | options)
