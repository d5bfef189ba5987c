"""Work that is cut short is shown as such, and resumes to the result that it would have had."""

import errno
import json
import os
import shutil
from itertools import count

import numpy as np
import pytest

import vardass_engine as ve
from benchmarks.kills import kill_and_resume, outcome
from vardass_engine.cli import main
from vardass_engine.data.store import save_dataset
from vardass_engine.runs.folder import Run, Status, stored_runs
from vardass_engine.runs.keeping import delete_record
from vardass_engine.runs.recorder import Recorder
from vardass_engine.runs.starting import launch
from vardass_engine.storage import write_array
from vardass_engine.studies.record import Sweep
from vardass_engine.studies.resuming import relaunch

QUICK = {"steps": 4, "seeds": 1, "rebuild_every": 2}
FLAGS = ["--demo=moons", "--steps=4", "--seeds=1", "--rebuild-every=2"]


@pytest.fixture
def ctrl_c(monkeypatch):
    """Press it at the given one of all the steps that are recorded from now on."""

    def press_at(number):
        record, steps = Recorder.record, count(1)

        def watched(*arguments):
            if next(steps) == number:
                raise KeyboardInterrupt
            record(*arguments)

        monkeypatch.setattr(Recorder, "record", watched)

    return press_at


def fill_disk(monkeypatch, after):
    writes, sync = count(), os.fsync

    def write(descriptor):
        if next(writes) >= after:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", write)


def test_kills_at_random_moments_lose_nothing():
    counts = kill_and_resume(kills=3, seed=0, steps=40)
    assert counts["runs equal to one left alone"] > 0


def test_ctrl_c_names_the_command_that_carries_on(ctrl_c, capsys):
    alone = ve.compare(ve.shifted_moons(), **QUICK)
    ctrl_c(4)
    assert main(["compare", *FLAGS]) == 130
    run = stored_runs()[0]
    assert run.status().state == "interrupted"
    assert f"vardass resume {run.name}" in capsys.readouterr().err
    assert main(["resume"]) == 0
    assert f"{run.name}  Run on" in capsys.readouterr().out
    for _ in range(2):  # a finished run is only shown
        assert main(["resume", run.name, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["run"] == str(run.folder)
    assert outcome(run) == outcome(alone)


def test_a_sweep_keeps_its_finished_values_and_makes_up_for_the_rest(ctrl_c, capsys):
    alone = ve.sweep(ve.shifted_moons(), values=[0, 1, 2, 3], **QUICK)
    ctrl_c(13)
    assert main(["sweep", *FLAGS, "--values=0,1,2,3"]) == 130
    sweep = Sweep.stored()[0]
    assert capsys.readouterr().err.split()[-3:] == ["vardass", "resume", sweep.name]
    kept, lost = (point.run for point in sweep.points()[:2])
    delete_record(lost)
    states = [point.state for point in sweep.points()]
    assert states == ["finished", "deleted", "interrupted", "not run"]
    result = (kept.folder / "result.json").read_bytes()
    assert main(["resume", str(sweep.folder)]) == 0
    printed = capsys.readouterr().out
    assert "Target accuracy at equal time" in printed
    assert "Choosing without target labels" in printed
    assert (kept.folder / "result.json").read_bytes() == result
    found = ["value", "arm", "seed", "score", "accuracy"]
    assert sweep.results().table[found].equals(alone.results().table[found])


def test_the_worker_resumes_a_stopped_sweep(clusters, wait_for):
    def stop_the_second(text, share):
        if len(stored_runs()) == 2:
            Sweep.stored()[0].stop()

    sweep = ve.sweep(clusters, values=[0, 1, 2], progress=stop_the_second, **QUICK)
    assert [point.state for point in sweep.points()] == ["finished", "stopped", "not run"]
    assert relaunch(sweep).is_live
    wait_for(lambda: not sweep.is_live)
    assert outcome(sweep.points()[1].run) == outcome(ve.compare(clusters, lambda_=1, **QUICK))
    assert sweep.is_finished


@pytest.mark.parametrize("after", [0, 2, 4, 7, 20, 40, 44, 47])
def test_a_disk_that_fills_at_any_write_loses_nothing(clusters, home, monkeypatch, after):
    start = ve.compare(clusters, **QUICK | {"steps": 1}).model_file()
    alone = ve.compare(clusters, start=start, **QUICK)
    expected = outcome(alone)
    with monkeypatch.context() as patch:
        fill_disk(patch, after)
        with pytest.raises(OSError, match="No space"):
            [ve.compare(clusters, start=start, **QUICK) for _ in range(9)]
        assert outcome(alone) == expected
        assert not Run.damaged()
    for run in stored_runs()[:-2]:
        assert run.status().state in ("finished", "interrupted")
        assert outcome(ve.resume(run)) == expected


@pytest.mark.parametrize(("size", "more"), [(1500, "--seeds=1"), (10**5, "--hidden=2000")])
def test_a_write_that_the_system_cuts_short(size, more, tmp_path, capsys):
    """First of the data, and then of a model. Each library has its own way to fail."""
    resource = pytest.importorskip("resource")
    command, limits = ["compare", *FLAGS, more], resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_array(tmp_path / "array.npy", np.zeros(size // 8))
        code = main(command)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (code, "too large" in capsys.readouterr().err) == (1, True)
    assert all(ve.resume(run).is_finished for run in stored_runs())
    assert main(command) == 0


def test_on_a_full_disk_the_app_refuses_to_start_and_can_still_delete(clusters, home, monkeypatch):
    run = ve.compare(clusters, **QUICK)
    fill_disk(monkeypatch, 0)
    with pytest.raises(ve.InputError, match="No space"):
        launch(run.data_hash, **QUICK)
    monkeypatch.setattr("vardass_engine.runs.queueing.LEAST_FREE_BYTES", 10**18)
    with pytest.raises(ve.InputError, match="The disk is full"):
        launch(run.data_hash, **QUICK)
    delete_record(run)
    assert list((home / "runs").iterdir()) == []


def test_what_cannot_be_resumed_is_refused_and_left_as_it_is(clusters, home, monkeypatch):
    monkeypatch.setattr("vardass_engine.runs.record.CLAIM_SECONDS", 0)
    run = Run.create(save_dataset(clusters), "Clusters", ve.compare(clusters, **QUICK).config)
    run.set_status(Status("failed", 2, error="Why"))
    with run.lock(), pytest.raises(ve.InputError, match="under way already"):
        ve.resume(run.name)
    shutil.rmtree(home / "datasets")
    for name, cause in ((run.name, "Clusters is not stored here"), ("x", "no run or sweep")):
        with pytest.raises(ve.InputError, match=cause):
            ve.resume(name)
    assert run.status().error == "Why"


def test_a_stopped_run_keeps_its_result_if_its_device_is_not_here(clusters):
    run = ve.compare(clusters, on_status=lambda status: stored_runs()[0].stop(), **QUICK)
    description = json.loads(run.description_file.read_text())
    description["config"]["device"] = "cuda:99"
    run.description_file.write_text(json.dumps(description))
    for carry_on in (ve.resume, relaunch):
        with pytest.raises(ve.InputError, match="not available"):
            carry_on(run)
        assert (run.status().state, bool(run.verdict)) == ("stopped", True)
