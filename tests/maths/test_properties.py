"""Invariants on small generated sets, which are full of ties, duplicates and constant columns."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.maths import dense
from vardass_engine.strata import METHODS
from vardass_engine.strata.build import stratify
from vardass_engine.variance.exact import UniformBatches, stratified_variance, uniform_variance

repeatable = settings(derandomize=True, database=None, deadline=None, max_examples=60)
losses = st.sampled_from(list(dense.LOSSES)).map(lambda name: dense.LOSSES[name].build())
sets = arrays(np.int8, st.tuples(st.integers(1, 25), st.just(3)), elements=st.integers(-4, 4)).map(
    lambda values: torch.tensor(values / 2)
)


@repeatable
@given(losses, sets, sets)
def test_a_loss_is_a_symmetric_distance_that_ignores_row_order(loss, source, target):
    loss = loss.fit(source, target)
    value = loss(source, target).item()
    assert value >= -1e-9
    assert loss(target.flip(0), source).item() == pytest.approx(value, abs=1e-9)
    assert loss(source, source.flip(0)).item() == pytest.approx(0, abs=1e-9)


@repeatable
@given(losses, sets, sets)
def test_a_row_of_no_weight_is_absent(loss, source, target):
    loss, padded = loss.fit(source, target), torch.cat([source, target + 1])
    weights = (torch.arange(len(padded)) < len(source)).double()
    torch.testing.assert_close(loss(padded, target, weights), loss(source, target))


@repeatable
@given(losses, sets, st.integers(1, 30), st.sampled_from(METHODS), st.sampled_from([1e-4, 1, 1e3]))
def test_strata_partition_any_set_and_beat_a_single_draw(loss, features, k, method, scale):
    features = features * scale
    strata = stratify(features, k, loss, method)
    assert len(strata.labels) == len(features)
    assert strata.labels.unique().tolist() == list(range(min(k, len(features))))
    single = uniform_variance(features, 1, loss)
    rounding = 1e-12 * loss.kernel(features).diagonal(features).max().item()
    assert 0 <= stratified_variance(features, strata, loss) <= single + rounding


@repeatable
@given(
    st.lists(st.tuples(st.floats(1e-3, 1e3), st.integers(2, 10**5)), min_size=1), st.floats(0, 1)
)
def test_equivalent_size_inverts_uniform_variance(domains, share):
    batches = UniformBatches(*zip(*domains, strict=True))
    k = max(batches.rows) ** share
    assert batches.equivalent_size(batches.variance(k)) == pytest.approx(k)
