"""Stacked training against one model trained alone, with plain torch and dense formulas."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from trainers import make_trainer, trained

import vardass_engine as ve
from vardass_engine.data.split import split_rows
from vardass_engine.sampling import SAMPLERS
from vardass_engine.training.config import configure
from vardass_engine.training.controls import CONTROLS
from vardass_engine.training.metrics import log_steps, measure


def dense_gap(discrepancy, x, y, w, v, bandwidth):
    if discrepancy == "mmd":
        pooled, signed = torch.cat([x, y]), torch.cat([w, -v])
        distances = (pooled[:, None] - pooled).square().sum(-1)
        kernel = sum(torch.exp(-distances / (m * bandwidth)) for m in (0.25, 0.5, 1, 2, 4))
        return signed @ kernel @ signed
    covariances = [torch.cov(z.T, correction=0, aweights=a) for z, a in ((x, w), (y, v))]
    return (covariances[0] - covariances[1]).square().mean() + (w @ x - v @ y).square().mean()


@pytest.mark.parametrize("discrepancy", ["coral", "mmd"])
@pytest.mark.parametrize("arm", ["source-only", "uniform", "stratified", *CONTROLS])
def test_a_stacked_model_equals_the_same_model_trained_alone(clusters, discrepancy, arm):
    trainer = make_trainer(
        clusters, discrepancy=discrepancy, controls=[*CONTROLS] * (arm in CONTROLS)
    )
    config, problem, place = (
        trainer.config,
        trainer.problem,
        trainer.config.models_of(arm).start + 1,
    )
    layers = {"hidden": (5, 9), "bottleneck": (9, 4), "classifier": (4, 3)}
    alone = nn.ModuleDict({name: nn.Linear(*shape) for name, shape in layers.items()}).double()
    alone.load_state_dict(trainer.stack.weights_of(place))
    optimiser = torch.optim.Adam(alone.parameters(), config.learning_rate)

    def embed(rows):
        return nn.functional.layer_norm(alone.bottleneck(alone.hidden(rows.double()).relu()), (4,))

    for step in trainer.run():
        if step == config.steps:
            break
        turn, plans = step % config.rebuild_every, trainer.planner.plans[arm][1]
        (rows, w), (other_rows, v) = ((p.indices[turn], p.weights[turn].double()) for p in plans)
        x, y = embed(problem.source[rows]), embed(problem.target[other_rows])
        task = trainer.planner.plans["uniform" if arm == "large-discrepancy" else arm][1][0]
        rows, shares = task.indices[turn], task.weights[turn].double()
        errors = nn.functional.cross_entropy(
            alone.classifier(embed(problem.source[rows])),
            problem.source_classes[rows],
            reduction="none",
        )
        bandwidth = trainer.planner.discrepancy.median[place] ** 2 if discrepancy == "mmd" else None
        weight = (arm != "source-only") * config.lambda_ * min(step / (config.steps / 4), 1)
        optimiser.zero_grad()
        (errors @ shares + weight * dense_gap(discrepancy, x, y, w, v, bandwidth)).backward()
        optimiser.step()

    for name, values in trainer.stack.weights_of(place).items():
        torch.testing.assert_close(values.double(), alone.state_dict()[name], atol=2e-5, rtol=0)


def test_a_model_does_not_depend_on_the_others_in_its_stack(clusters):
    many = trained(clusters, holdout=0)
    one = trained(clusters, holdout=0, seeds=1, first_seed=2, samplers=["stratified"])
    for name in many:
        torch.testing.assert_close(many[name][[2, 8]], one[name])


def test_controls_draw_larger_batches_and_leave_the_other_arms_as_they_were(clusters):
    trainer = make_trainer(clusters, controls=CONTROLS)
    list(trainer.run())
    sizes = [[plan.indices.shape[1] for plan in trainer.planner.plans[arm][0]] for arm in CONTROLS]
    assert sizes == [[7, 7], [14, 14], [len(trainer.problem.source), len(trainer.problem.target)]]
    for name, values in trained(clusters).items():
        torch.testing.assert_close(trainer.stack.state_dict()[name][:9], values)


def test_arms_start_from_the_same_weights_and_seeds_from_different_ones(clusters):
    weights = make_trainer(clusters).stack.hidden.weight.view(3, 3, -1)
    assert (weights == weights[0]).all()
    assert not torch.equal(weights[0, 0], weights[0, 1])


@pytest.mark.parametrize("discrepancy", ["coral", "mmd"])
def test_target_labels_never_reach_the_weights(clusters, discrepancy):
    every_arm = {"discrepancy": discrepancy, "samplers": SAMPLERS, "controls": CONTROLS, "seeds": 1}
    expected = trained(clusters, **every_arm)
    for labels in (np.random.default_rng(1).permutation(clusters.target.labels), None):
        relabelled = replace(clusters, target=replace(clusters.target, labels=labels))
        torch.testing.assert_close(trained(relabelled, **every_arm), expected, atol=0, rtol=0)


def test_held_out_rows_never_reach_the_weights(clusters):
    features = clusters.target.features.copy()
    features[split_rows(features, 0.3, 0).test] *= 50
    moved = replace(clusters, target=replace(clusters.target, features=features))
    torch.testing.assert_close(trained(moved), trained(clusters), atol=0, rtol=0)


def test_duplicate_rows_stay_on_one_side_of_the_split():
    rows = np.random.default_rng(0).integers(0, 4, (200, 3))
    split = split_rows(rows, 0.3, seed=0)
    train, test = ({*map(tuple, rows[part])} for part in (split.train, split.test))
    assert not train & test
    assert sorted([*split.train, *split.test]) == list(range(200))
    assert len(test) == round(0.3 * len(train | test))


def test_logged_variances_are_both_on_the_stratified_arms_features(clusters):
    trainer = make_trainer(clusters)
    next(step for step in trainer.run() if step == 8)  # three steps after a rebuild
    logged = {
        row["arm"]: row["variance"]
        for row in measure(trainer, np.empty((9, 0)))
        if row["seed"] == 0
    }
    sides = [side[0] for side in trainer.planner.features("stratified")]
    strata = [plan.strata for plan in trainer.planner.plans["stratified"][0]]
    assert logged == {
        "source-only": None,
        "uniform": pytest.approx(sum(ve.uniform_variance(x, 7, ve.CORAL()) for x in sides)),
        "stratified": pytest.approx(
            sum(map(ve.stratified_variance, sides, strata, [ve.CORAL()] * 2))
        ),
    }


def test_logs_fall_at_every_age_of_the_strata():
    config = configure(steps=1000, rebuild_every=50)
    ages = {step % 50 for step in log_steps(config, 20)}
    assert len(ages) > 15


def test_a_domain_smaller_than_the_batch_uses_all_its_rows(clusters):
    trainer = make_trainer(clusters, batch_size=64)
    list(trainer.run())
    for arm in ("uniform", "stratified"):
        source, target = trainer.planner.plans[arm][0]
        assert source.indices.shape[1] == 64
        assert sorted(target.indices[0].tolist()) == list(range(49))
