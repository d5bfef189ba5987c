from itertools import combinations, product

import numpy as np
import pytest
import torch

from tests.maths import dense
from vardass_engine.discrepancy import CORAL, MMD
from vardass_engine.errors import InputError
from vardass_engine.sampling.base import Plan
from vardass_engine.strata.build import stratify
from vardass_engine.strata.objective import stratum_variances
from vardass_engine.strata.partition import Strata
from vardass_engine.variance.exact import UniformBatches, stratified_variance, uniform_variance

every_loss = pytest.mark.parametrize("loss", dense.LOSSES.values(), ids=dense.LOSSES)
FEATURES = dense.clusters(9, 3, 0)


@every_loss
def test_uniform_variance_is_the_mean_over_every_batch(loss):
    batches = torch.tensor(list(combinations(range(9), 4)))
    plan = Plan(batches, dense.equal_weights(4).expand(batches.shape))
    errors = dense.embedding_errors(loss.gram(FEATURES, FEATURES, FEATURES), plan)
    fitted = loss.build().fit(FEATURES, FEATURES)
    assert uniform_variance(FEATURES, 4, fitted) == pytest.approx(errors.mean())


@every_loss
def test_stratified_variance_is_the_mean_over_every_batch(loss):
    strata = Strata(torch.tensor([0, 2, 0, 1, 3, 0, 2, 0, 3]))
    batches = torch.tensor(list(product([0, 2, 5, 7], [3], [1, 6], [4, 8])))
    weights = torch.tensor([4, 1, 2, 2], dtype=torch.float64) / 9
    plan = Plan(batches, weights.expand(batches.shape))
    errors = dense.embedding_errors(loss.gram(FEATURES, FEATURES, FEATURES), plan)
    fitted = loss.build().fit(FEATURES, FEATURES)
    assert stratified_variance(FEATURES, strata, fitted) == pytest.approx(errors.mean())


@pytest.mark.parametrize("name", ["mmd", "coral", "linear", "laplacian"])
@pytest.mark.parametrize("width", [3, 40])
def test_each_stratum_has_its_own_part(name, width):
    features, loss = dense.clusters(520, width, 0), dense.LOSSES[name]
    sizes = torch.tensor([400, 1, 50, 2, 60, 7])
    labels = torch.arange(6).repeat_interleave(sizes)[np.random.default_rng(0).permutation(520)]
    costs = dense.pair_costs(loss.gram(features, features[:30], features[:30]))
    expected = [costs[labels == h][:, labels == h].sum().item() / 2 / 520**2 for h in range(6)]
    kernel = loss.build().fit(features[:30], features[:30]).kernel(features)
    assert stratum_variances(features, Strata(labels), kernel).tolist() == pytest.approx(expected)


def test_a_batch_of_every_row_has_no_variance():
    assert uniform_variance(FEATURES, 9, MMD()) == uniform_variance(FEATURES, 20, MMD()) == 0
    assert uniform_variance(FEATURES[:1], 1, CORAL()) == 0
    assert stratified_variance(FEATURES, Strata(torch.arange(9)), CORAL()) == 0


@every_loss
def test_equal_rows_have_exactly_no_variance(loss):
    same, strata = torch.full((700, 8), 0.7), Strata(torch.arange(700) % 3)
    assert uniform_variance(same, 3, loss.build()) == 0
    assert stratified_variance(same, strata, loss.build()) == 0


def test_estimates_from_a_few_rows_are_unbiased():
    features, mmd, rng = dense.clusters(40, 3, 0), MMD([2.0]), np.random.default_rng(0)
    labels = stratify(features, 3, mmd).labels
    orders = [rng.permutation(40) for _ in range(200)]
    uniform = [uniform_variance(features[o], 3, mmd, max_rows=4) for o in orders]
    stratified = [
        stratified_variance(features[o], Strata(labels[o]), mmd, max_rows=4) for o in orders
    ]
    assert dense.standard_errors_from(uniform, uniform_variance(features, 3, mmd)) < 4
    exact = stratified_variance(features, Strata(labels), mmd)
    assert dense.standard_errors_from(stratified, exact) < 4


@pytest.mark.parametrize("k", [1, 7.5, 20, 21, 150, 300])
def test_equivalent_size_inverts_the_variance_of_unequal_domains(k):
    batches = UniformBatches(spreads=(5.0, 0.3), rows=(20, 300))
    expected = 5 / k * max(20 - k, 0) / 19 + 0.3 / k * (300 - k) / 299
    assert batches.variance(k) == pytest.approx(expected)
    assert batches.equivalent_size(expected) == pytest.approx(k)


def test_strata_of_other_rows_are_refused():
    with pytest.raises(InputError, match="split 4 rows, not 9"):
        stratified_variance(FEATURES, Strata(torch.arange(4)), CORAL())
