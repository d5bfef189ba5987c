"""A run that is cut short and carried on ends exactly as it would have."""

import pandas as pd
import pytest
import torch
from trainers import SMALL, make_trainer, trained

import vardass_engine as ve
from vardass_engine.data.store import save_dataset
from vardass_engine.runs import recorder
from vardass_engine.runs.execution import execute
from vardass_engine.runs.recorder import Recorder
from vardass_engine.sampling import SAMPLERS
from vardass_engine.training.config import configure
from vardass_engine.training.controls import CONTROLS
from vardass_engine.training.resuming import restore, state_of

SETTINGS = SMALL | {"steps": 23, "seeds": 2}


@pytest.mark.parametrize("more", [{"discrepancy": "mmd"}, {"embed_rows": 60}])
def test_a_restored_trainer_reaches_the_same_weights(clusters, more):
    settings = {"samplers": SAMPLERS, "controls": CONTROLS, "seeds": 1, **more}
    first, second = (make_trainer(clusters, **settings) for _ in range(2))
    list(first.run(lambda: first.step < 5))
    restore(second, state_of(first))
    assert second.stopwatch.read() == first.stopwatch.read()
    assert [*second.run()] == [*range(5, 13)]
    expected = trained(clusters, **settings)
    torch.testing.assert_close(second.stack.state_dict(), expected, atol=0, rtol=0)


@pytest.fixture
def run(clusters, monkeypatch):
    """A new run that saves its place at every rebuild, and is checked against one left alone."""
    monkeypatch.setattr(recorder, "RESUME_SECONDS", 0)
    monkeypatch.setattr(recorder, "RESUME_COST", 1e9)
    return ve.Run.create(save_dataset(clusters), "clusters", configure(**SETTINGS))


def assert_as_if_left_alone(run, clusters):
    alone = ve.compare(clusters, **SETTINGS)
    assert run.status().state == "finished"
    pd.testing.assert_frame_equal(*(r.metrics().drop(columns="seconds") for r in (run, alone)))
    ours, theirs = (
        {file.relative_to(r.folder): file.read_bytes() for file in r.folder.rglob("*.safetensors")}
        for r in (run, alone)
    )
    assert ours == theirs


def cut_short(run, monkeypatch, at, action):
    """Call `action` at a step. Returns the list to which every later step is added."""
    record, steps = Recorder.record, []

    def watched(self, last):
        steps.append(self.trainer.step)
        record(self, last)
        if steps == [*range(at + 1)]:
            action()

    monkeypatch.setattr(Recorder, "record", watched)
    return steps


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize(("at", "resumed_from"), [(2, 0), (13, 10), (23, 20)])
def test_an_interrupted_run_carries_on_from_its_last_rebuild(
    run, clusters, monkeypatch, at, resumed_from
):
    steps = cut_short(run, monkeypatch, at, interrupt)
    with pytest.raises(KeyboardInterrupt):
        execute(run)
    assert run.status().state == "interrupted"
    execute(run)
    assert steps[at + 1] == resumed_from
    assert_as_if_left_alone(run, clusters)


def test_a_stop_leaves_no_trace_once_the_run_is_finished(run, clusters, monkeypatch):
    cut_short(run, monkeypatch, 13, run.stop)
    execute(run)
    assert (run.status().state, max(run.checkpoints())) == ("stopped", 14)
    (run.folder / "stop").unlink()
    execute(run)
    assert_as_if_left_alone(run, clusters)


@pytest.mark.parametrize("file", ["resume.safetensors", "metrics.jsonl"])
def test_a_half_written_file_changes_nothing(run, clusters, monkeypatch, file):
    cut_short(run, monkeypatch, 13, interrupt)
    with pytest.raises(KeyboardInterrupt):
        execute(run)
    whole = (run.folder / file).read_bytes()
    (run.folder / file).write_bytes(whole[: len(whole) // 2])
    execute(run)
    assert_as_if_left_alone(run, clusters)


def test_a_run_that_is_paused_at_every_chance_still_advances(run, clusters):
    statuses = []
    for _ in range(5):
        execute(run, statuses.append, should_pause=lambda: True)
    assert [s.step for s in statuses if s.state == "waiting"] == [5, 10, 15, 20]
    assert_as_if_left_alone(run, clusters)
