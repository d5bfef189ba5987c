import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import vardass_engine as ve
from vardass_engine.data.store import open_dataset
from vardass_engine.runs.folder import Status, stored_runs
from vardass_engine.training.config import configure

QUICK = {"steps": 32, "seeds": 5, "rebuild_every": 10, "batch_size": 8}


def test_a_run_folder_holds_its_config_data_metrics_and_models(clusters):
    run = ve.Run.open(ve.compare(clusters, **QUICK).name)
    assert json.loads((run.folder / "run.json").read_text())["format"] == 1
    assert run.config == configure(**QUICK)
    np.testing.assert_array_equal(
        open_dataset(run.data_hash).source.features, clusters.source.features
    )
    assert (run.status().state, run.status().step) == ("finished", 32)
    last = run.metrics().query("step == 32")
    for arm, about in run.arms.items():
        assert last[last["arm"] == arm]["accuracy"].tolist() == about["target_accuracy"]
    assert list(run.checkpoints("uniform")) == [0, 1, 2, 4, 8, 16, 24, 32]
    assert list(run.checkpoints("uniform", seed=4)) == [32]
    assert run.verdict.test_rows == 21


@pytest.mark.parametrize("discrepancy", ["coral", "mmd"])
def test_the_same_seed_gives_the_same_run(clusters, discrepancy):
    first, again, other = (
        ve.compare(clusters, discrepancy=discrepancy, first_seed=seed, **QUICK)
        for seed in (3, 3, 9)
    )
    logs = (run.metrics().drop(columns="seconds") for run in (first, again))
    pd.testing.assert_frame_equal(*logs, check_exact=True)
    assert first.model_file().read_bytes() == again.model_file().read_bytes()
    assert first.model_file().read_bytes() != other.model_file().read_bytes()


def test_an_unlabelled_target_gets_variances_but_no_accuracy(clusters):
    run = ve.compare(replace(clusters, target=replace(clusters.target, labels=None)), **QUICK)
    assert [about["target_accuracy"] for about in run.arms.values()] == [None] * 3
    assert run.verdict.outcome is None
    assert 0 < run.verdict.variance_ratio < 1


def test_unlabelled_rows_are_not_scored_and_unknown_classes_are_errors(clusters):
    labels = np.where(np.arange(70) < 30, "", "unseen")
    target = replace(clusters.target, labels=labels)
    run = ve.compare(replace(clusters, target=target), holdout=0, **QUICK)
    assert run.verdict.test_rows == 40
    assert run.arms["uniform"]["target_accuracy"] == [0] * 5
    assert "none of the target's labels is a class" in run.verdict.headline


def test_a_run_that_nothing_works_on_is_interrupted_and_still_readable(clusters):
    run = ve.compare(clusters, **QUICK)
    whole = run.metrics()
    run.set_status(Status("running", 20))
    with (run.folder / "metrics.jsonl").open("a") as file:
        file.write('[{"step": 3')
    assert (run.status().state, run.status().step) == ("interrupted", 20)
    pd.testing.assert_frame_equal(run.metrics(), whole)


def test_damaged_and_foreign_runs_are_left_out_of_the_list(clusters):
    good, damaged = (ve.Run.create("abc", "data", configure()) for _ in range(2))
    ve.Run.create("def", "other data", configure())
    (damaged.folder / "run.json").write_text("{")
    assert stored_runs("abc") == [good]
