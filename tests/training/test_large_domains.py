"""Rebuilds that embed only a sample of a domain, and logs that score only a sample."""

import gc
import weakref

import numpy as np
import pytest
import torch
from trainers import SMALL, make_trainer, trained

import vardass_engine as ve
from vardass_engine.runs import recorder
from vardass_engine.sampling import SAMPLERS
from vardass_engine.training import model
from vardass_engine.training.controls import CONTROLS
from vardass_engine.training.metrics import measure


def rounds(trainer, count):
    """The plans of many rebuilds, with the models held still."""
    for step in range(count):
        yield trainer.planner.rebuild(step, trainer.stopwatch)


def test_every_row_keeps_its_expected_weight(clusters):
    trainer = make_trainer(clusters, embed_rows=20, seeds=2, steps=10_000)
    totals = np.zeros((400, 90))
    for total, plans in zip(totals, rounds(trainer, 400), strict=True):
        for _, source in plans["stratified"]:
            np.add.at(total, source.indices.ravel(), source.weights.ravel().numpy() / 10)
    errors = (totals.mean(0) - 1 / 90) / (totals.std(0) / 20)
    assert np.abs(errors).max() < 4
    assert np.square(errors).mean() < 1.4


@pytest.mark.parametrize("arm", ["uniform", "stratified"])
def test_the_logged_variance_is_the_error_from_the_whole_domain(clusters, arm):
    trainer = make_trainer(clusters, embed_rows=16, seeds=1, steps=10_000, rebuild_every=21)
    models, problem = trainer.config.models_of("stratified"), trainer.problem
    moments = []
    for inputs in (problem.target, problem.source):
        z = trainer.stack.embed(inputs, models)[0].double()
        z = (z - z.mean(0)) / 2
        phi = torch.cat([(z[:, :, None] * z[:, None]).flatten(1), z], 1)
        moments.append(phi - phi.mean(0))
    logged, errors = [], []
    for plans in rounds(trainer, 150):
        rows = measure(trainer, np.empty((3, 0)))
        logged += [row["variance"] for row in rows if row["arm"] == arm]
        means = (
            (phi[plan.indices] * plan.weights[..., None]).sum(1)
            for phi, plan in zip(moments, plans[arm][0], strict=True)
        )
        errors.append(sum(mean.square().sum(1).mean().item() for mean in means))
    assert np.mean(logged) == pytest.approx(np.mean(errors), rel=0.12)


def test_uniform_arms_still_draw_from_the_whole_domain(clusters):
    settings = {"samplers": SAMPLERS, "controls": CONTROLS, "seeds": 1}
    whole, sampled = (trained(clusters, embed_rows=rows, **settings) for rows in (None, 20))
    same = (whole["hidden.weight"] == sampled["hidden.weight"]).flatten(1).all(1)
    arms = np.array(["source-only", *SAMPLERS, *CONTROLS])
    assert [*arms[same]] == ["source-only", "uniform", "doubled-batch", "large-discrepancy"]


def test_class_balanced_batches_are_balanced_within_a_sample(clusters):
    trainer = make_trainer(clusters, controls=["class-balanced"], embed_rows=30, batch_size=6)
    for _, source in next(rounds(trainer, 1))["class-balanced"]:
        assert (
            trainer.problem.source_classes[source.indices].sort().values == torch.arange(6) // 2
        ).all()


def test_curves_score_a_sample_and_the_result_every_row(clusters, monkeypatch):
    whole = ve.compare(clusters, **SMALL, seeds=1)
    monkeypatch.setattr(recorder, "CURVE_ROWS", 10)
    monkeypatch.setattr(model, "BLOCK_VALUES", 60)
    run = ve.compare(clusters, **SMALL, seeds=1)
    early = run.metrics().query("step < 12").accuracy
    np.testing.assert_allclose(10 * early, np.round(10 * early))
    assert run.verdict.test_rows == 21
    for arm, about in whole.arms.items():
        assert run.arms[arm]["target_accuracy"] == about["target_accuracy"]


def test_a_finished_run_lets_go_of_its_data_at_once(clusters, monkeypatch):
    make_problem, problems = recorder.make_problem, []

    def watched(*arguments):
        problem = make_problem(*arguments)
        problems.append(weakref.ref(problem))
        return problem

    monkeypatch.setattr(recorder, "make_problem", watched)
    gc.disable()
    try:
        ve.compare(clusters, **SMALL)
        assert [problem() for problem in problems] == [None]
    finally:
        gc.enable()
