from itertools import permutations

import numpy as np
import pytest
import torch

from tests.maths import dense
from vardass_engine.discrepancy import CORAL, MMD
from vardass_engine.errors import InputError
from vardass_engine.strata import METHODS
from vardass_engine.strata.build import stratify
from vardass_engine.strata.low_rank import exact_features
from vardass_engine.strata.paper import weighted_assignment
from vardass_engine.strata.partition import Strata
from vardass_engine.variance.exact import stratified_variance, uniform_variance

every_method = pytest.mark.parametrize("method", METHODS)
both_losses = pytest.mark.parametrize("name", ["mmd", "coral"])


def fitted_with_gram(name, features):
    loss = dense.LOSSES[name]
    return loss.build().fit(features, features), loss.gram(features, features, features)


def assert_partition(strata, rows, k):
    assert strata.labels.shape == (rows,)
    assert strata.labels.dtype == torch.int64
    assert strata.labels.unique().tolist() == list(range(k))
    assert strata.weights.tolist() == pytest.approx((np.bincount(strata.labels) / rows).tolist())


@every_method
@both_losses
@pytest.mark.parametrize("k", [1, 2, 7, 59, 60, 100])
def test_every_k_gives_a_partition(method, name, k):
    strata = stratify(dense.clusters(60, 4, 0), k, dense.LOSSES[name].build(), method)
    assert_partition(strata, 60, min(k, 60))


@every_method
@pytest.mark.parametrize("loss", dense.LOSSES.values(), ids=dense.LOSSES)
@pytest.mark.parametrize("distinct", [1, 3])
def test_fewer_distinct_rows_than_strata(method, loss, distinct):
    for rows in (30, 150):  # refined maps the first exactly, and the second through landmarks
        features = dense.clusters(distinct, 4, 0).repeat(rows // distinct, 1).float()
        assert_partition(stratify(features, 8, loss.build(), method), rows, 8)


@every_method
def test_the_seed_alone_decides(method):
    features, state = dense.clusters(150, 4, 0).numpy(), torch.get_rng_state()
    first, again, other = (stratify(features, 9, MMD(), method, seed).labels for seed in (3, 3, 4))
    assert first.equal(again)
    assert not first.equal(other)
    assert state.equal(torch.get_rng_state())


@every_method
@both_losses
def test_clustered_rows_lose_most_of_their_variance(method, name):
    features = dense.clusters(200, 4, 0)
    loss, gram = fitted_with_gram(name, features)
    labels = stratify(features, 10, loss, method).labels
    assert dense.stratified_variance(gram, labels) < 0.5 * dense.uniform_variance(gram, 10)


@pytest.mark.parametrize("name", dense.LOSSES)
def test_refined_is_as_good_as_algorithm_1(name):
    features = dense.clusters(200, 6, 0, shift=1.0)
    loss, gram = fitted_with_gram(name, features)
    refined, paper = (
        sum(
            dense.stratified_variance(gram, stratify(features, 12, loss, method, seed).labels)
            for seed in range(4)
        )
        for method in ("refined", "paper")
    )
    assert refined <= 1.02 * paper


@both_losses
@pytest.mark.parametrize("seed", range(4))
def test_a_warm_start_never_raises_the_objective(name, seed):
    """So few rows are mapped exactly."""
    features = dense.clusters(48, 5, seed)
    loss, gram = fitted_with_gram(name, features)
    history = [Strata(torch.arange(48) % 6)]
    for turn in range(4):
        history.append(stratify(features, 6, loss, seed=turn, start=history[-1]))
    values = np.array([dense.stratified_variance(gram, strata.labels) for strata in history])
    assert values[1] < 0.6 * values[0]
    assert (values[1:] <= values[:-1] * (1 + 1e-4)).all()
    assert history[0].labels.equal(torch.arange(48) % 6)


@both_losses
def test_a_warm_start_keeps_and_improves_strata_of_a_low_rank_map(name):
    before = dense.clusters(500, 8, 0)
    after = before + 0.2 * torch.tensor(np.random.default_rng(1).normal(size=before.shape))
    loss, gram = fitted_with_gram(name, after)
    stale = stratify(before, 8, loss)
    fresh = stratify(after, 8, loss, start=stale)
    assert dense.stratified_variance(gram, fresh.labels) < dense.stratified_variance(
        gram, stale.labels
    )
    assert (fresh.labels == stale.labels).double().mean() > 0.6


def test_strata_stuck_in_one_cluster_move_to_where_they_are_needed():
    """No single move helps: three strata share one cluster, and one spans three distant ones."""
    centres = torch.tensor([0.0, 100, 110, 120]).repeat_interleave(30)
    features = centres[:, None] + dense.clusters(120, 2, 0) / 50
    stuck = Strata(torch.cat([torch.arange(30) % 3, torch.full((90,), 3)]))
    labels = stratify(features, 4, MMD(kernel="linear"), start=stuck).labels
    assert [len(cluster.unique()) for cluster in labels.split(30)] == [1, 1, 1, 1]


def test_outliers_get_strata_of_their_own():
    features = dense.clusters(600, 4, 0)
    features[:3] = 40 * torch.eye(3, 4)
    for seed in range(5):
        strata = stratify(features, 10, CORAL(), seed=seed)
        assert strata.sizes[strata.labels[:3]].tolist() == [1, 1, 1]


def test_a_kernel_matrix_spoilt_by_rounding_still_gives_strata():
    features = dense.clusters(40, 3, 0).float()
    features[:8] += 3000  # float32 loses the distances among these
    mmd = MMD().fit(features[8:], features[8:])
    assert exact_features(features, mmd.kernel(features)) is None
    assert_partition(stratify(features, 5, mmd), 40, 5)


@both_losses
def test_a_large_set_is_fitted_on_a_sample(name, monkeypatch):
    features = dense.clusters(600, 4, 0)
    loss, gram = fitted_with_gram(name, features)
    whole = dense.stratified_variance(gram, stratify(features, 6, loss).labels)
    monkeypatch.setattr("vardass_engine.strata.refined.FIT_ROWS", 200)
    monkeypatch.setattr("vardass_engine.strata.refined.FIT_ROWS_PER_STRATUM", 1)
    lonely = Strata(torch.arange(600).clamp_max(5))  # five strata that a sample would miss
    for start in (None, lonely):
        strata = stratify(features, 6, loss, start=start)
        assert_partition(strata, 600, 6)
        assert dense.stratified_variance(gram, strata.labels) < 1.5 * whole


@both_losses
def test_averaged_landmarks_do_as_well_as_more_plain_ones(name, monkeypatch):
    features = dense.clusters(1200, 12, 0) @ dense.clusters(12, 160, 1).diff(dim=1)
    loss = dense.LOSSES[name].build().fit(features[:100], features[100:200])

    def variance():
        found = (stratify(features, 24, loss, seed=seed) for seed in range(3))
        return sum(stratified_variance(features, strata, loss) for strata in found)

    averaged = variance()
    monkeypatch.setattr("vardass_engine.strata.refined.AVERAGING_ROWS_PER_STRATUM", 1000)
    assert 0 < abs(averaged / variance() - 1) < 0.03


@both_losses
def test_guessed_moves_are_as_good_as_exact_ones_and_never_raise_the_objective(name, monkeypatch):
    features = dense.clusters(600, 3, 0)  # so narrow that the map is all but exact
    loss, gram = fitted_with_gram(name, features)

    def variance(**options):
        return dense.stratified_variance(gram, stratify(features, 9, loss, **options).labels)

    settled, exact = stratify(features, 9, loss), sum(variance(seed=seed) for seed in range(4))
    monkeypatch.setattr("vardass_engine.strata.refined.GUESSING_ROWS", 0)
    assert sum(variance(seed=seed) for seed in range(4)) < 1.02 * exact
    assert variance(start=settled) <= dense.stratified_variance(gram, settled.labels) * (1 + 1e-3)


@pytest.mark.parametrize("loss", [MMD(), CORAL(), CORAL(mean_term=False)], ids=repr)
def test_rows_outside_the_sample_keep_the_strata_in_proportion(loss, monkeypatch):
    """In noise every mean is about as near, so the sample's smallest stratum attracts all rows."""
    monkeypatch.setattr("vardass_engine.strata.refined.FIT_ROWS", 500)
    monkeypatch.setattr("vardass_engine.strata.refined.FIT_ROWS_PER_STRATUM", 1)
    noise = np.random.default_rng(0).normal(size=(4000, 256))
    ordered = noise[np.linalg.norm(noise, axis=1).argsort()]
    strata = stratify(ordered, 20, loss)
    assert stratified_variance(ordered, strata, loss) < 1.01 * uniform_variance(ordered, 20, loss)


def test_float64_rows_far_from_the_origin_keep_their_digits():
    features = dense.clusters(200, 4, 0)
    loss, gram = fitted_with_gram("mmd", features)
    labels = stratify(features + 1e9, 10, loss).labels
    assert dense.stratified_variance(gram, labels) < 0.5 * dense.uniform_variance(gram, 10)


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_a_polynomial_kernel_sees_the_rows_where_they_are(method):
    features = dense.clusters(200, 2, 0, shift=3.0)
    loss, gram = fitted_with_gram("polynomial", features)
    in_place, centred = (
        dense.stratified_variance(gram, stratify(rows, 10, loss, method).labels)
        for rows in (features, features - features.mean(0))
    )
    assert in_place < 0.8 * centred


def test_algorithm_2_keeps_the_cheapest_greedy_outcome():
    distances = np.array([[1.0, 1.5], [1.0, 1.9], [2.0, 3.1], [0.5, 4.0]])

    def greedy(order):
        sizes, labels = np.zeros(2), [0] * 4
        for i in order:
            labels[i] = int(np.argmin(distances[i] * (sizes + 1)))
            sizes[labels[i]] += 1
        return tuple(labels)

    def cost(labels):
        return sum(labels.count(h) * distances[i, h] for i, h in enumerate(labels))

    outcomes = [greedy(order) for order in permutations(range(4))]
    found = [tuple(weighted_assignment(distances, np.random.default_rng(s))) for s in range(30)]
    assert set(found) <= set(outcomes)
    assert np.mean([cost(x) for x in found]) < 0.95 * np.mean([cost(x) for x in outcomes])


def test_algorithm_2_evens_out_equally_near_strata():
    labels = weighted_assignment(np.ones((12, 3)), np.random.default_rng(0))
    assert np.bincount(labels).tolist() == [4, 4, 4]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stratify(np.eye(4), 0, CORAL()), "k must be a whole number"),
        (lambda: stratify(np.eye(4), 2.5, CORAL()), "k must be a whole number"),
        (lambda: stratify(np.eye(4), 2, CORAL(), "spectral"), "Unknown strata method"),
        (lambda: stratify(1e14 * np.eye(4), 2, CORAL()), "Standardise"),
        (lambda: stratify(1e14 * np.eye(4), 2, CORAL(), "paper"), "Standardise"),
        (lambda: stratify(1e14 * np.eye(100, 4), 2, CORAL()), "Standardise"),
        (lambda: stratify(np.ones(4), 2, CORAL()), "matrix"),
        (lambda: stratify(np.full((4, 2), np.nan), 2, CORAL()), "NaN"),
        (lambda: stratify(np.eye(4), 2, CORAL(), start=Strata(torch.arange(4))), "start must"),
        (lambda: stratify(np.eye(4), 2, CORAL(), start=Strata(torch.ones(4).long())), "start must"),
        (lambda: stratify(np.ones((20_001, 1)), 2, CORAL(), "paper"), "refined method"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()
