"""Many clicks, tabs and visitors, and one worker."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import torch

import vardass_engine as ve
from benchmarks.kills import has_ended, outcome
from vardass_engine.data.store import save_dataset
from vardass_engine.line import Job, Line
from vardass_engine.paths import within
from vardass_engine.runs import queueing
from vardass_engine.runs.folder import stored_runs
from vardass_engine.runs.queueing import place_in_queue
from vardass_engine.runs.starting import launch
from vardass_engine.studies.record import Sweep
from vardass_engine.studies.resuming import relaunch
from vardass_engine.studies.starting import launch_sweep
from vardass_engine.worker import Worker, WorkerError

QUICK = {"steps": 6, "seeds": 1, "rebuild_every": 3, "batch_size": 4}
ENDLESS = QUICK | {"steps": 10**6}


@pytest.fixture
def data(clusters):
    return save_dataset(clusters)


@pytest.fixture
def busy(data, wait_for):
    """A run that keeps the worker busy."""
    run = launch(data, **ENDLESS)
    wait_for(lambda: run.status().step > 0)
    return run


def as_guest(number, dataset, **settings):
    with within(f"guest-{number}"):
        return launch(save_dataset(dataset), **QUICK | settings)


def test_visitors_take_turns_and_each_job_knows_its_place():
    line, jobs, served = Line(), {}, []
    for name in ("a1", "a2", "a3", "b1", "b2", "c1"):
        with within(name[0]):
            line.join(jobs.setdefault(name, Job({"name": name})))
    assert [line.place(job) for job in jobs.values()] == [0, 3, 5, 1, 4, 2]
    jobs["b1"].cancel()
    for _ in range(5):
        job = line.take()
        assert line.place(job) == 0
        served.append(job.arguments["name"])
        job.set_result(None)
    assert served == ["a1", "b2", "c1", "a2", "a3"]


def test_waiting_runs_show_their_place_and_can_be_cancelled(busy, data, clusters, wait_for):
    first = launch(data, **QUICK)
    wait_for(lambda: place_in_queue(first) == 1)
    second = launch(data, **QUICK, lambda_=1)
    wait_for(lambda: place_in_queue(second) == 2)
    first.stop()
    wait_for(lambda: not first.is_live)
    assert (first.status().state, busy.status().state) == ("cancelled", "running")
    assert place_in_queue(second) == 1

    busy.stop()
    wait_for(lambda: second.is_finished)
    assert (busy.status().state, busy.verdict.outcome) == ("stopped", None)
    assert max(busy.checkpoints()) == busy.status().step
    relaunch(first)
    wait_for(lambda: first.is_finished)
    assert outcome(first) == outcome(ve.compare(clusters, **QUICK))


def test_the_same_request_from_many_tabs_starts_one_job(busy, data):
    requests = [lambda: launch(data, **QUICK), lambda: launch_sweep(data, "k", [2, 4], steps=6)]
    with ThreadPoolExecutor(8) as tabs:
        started = list(tabs.map(lambda request: request(), requests * 4))
    assert set(started) == set(started[:2])
    assert relaunch(started[0]) == started[0]
    assert len(queueing._admitted) == 3
    assert Sweep.stored() == [started[1]]


def test_a_full_queue_refuses_and_stores_nothing(busy, data, clusters, home, monkeypatch):
    monkeypatch.setattr(queueing, "MOST_IN_ALL", 3)
    for seed in range(queueing.MOST_FOR_GUEST):
        as_guest(0, clusters, first_seed=seed)
    for guest, cause in ((0, "You have 2 runs or sweeps"), (1, "The queue is full")):
        with pytest.raises(ve.InputError, match=cause):
            as_guest(guest, clusters, first_seed=9)
    with within("guest-1"), pytest.raises(ve.InputError, match="The queue is full"):
        launch_sweep(data, "lambda", **QUICK)
    assert len([*home.glob("guests/*/runs/*"), *home.glob("guests/*/sweeps/*")]) == 2
    assert launch(data, **QUICK).is_live  # guests cannot shut the owner out


def test_ten_visitors_get_their_own_results_past_an_endless_run(
    busy, clusters, monkeypatch, wait_for
):
    monkeypatch.setattr(queueing, "TURN_SECONDS", 0)
    with ThreadPoolExecutor(10) as pool:
        runs = list(pool.map(lambda guest: as_guest(guest, clusters, lambda_=guest % 2), range(10)))
    wait_for(lambda: not any(run.is_live for run in runs))
    step = busy.status().step
    wait_for(lambda: busy.status().step > step)  # it goes on by itself
    busy.stop()
    expected = [outcome(ve.compare(clusters, **QUICK, lambda_=own)) for own in (0, 1)]
    for guest, run in enumerate(runs):
        with within(f"guest-{guest}"):
            assert stored_runs() == [run]
            assert outcome(run) == expected[guest % 2]


def test_stopping_a_sweep_or_its_run_ends_all_of_it(data, wait_for):
    for stop in (Sweep.stop, lambda sweep: sweep.points()[0].run.stop()):
        sweep = launch_sweep(data, "k", [2, 4, 8], steps=10**6, seeds=1)
        wait_for(lambda sweep=sweep: sweep.points()[0].step > 0)
        assert sweep.results().live
        assert sweep.progress()[0] == "k = 2, run 1 of 3"
        stop(sweep)
        wait_for(lambda sweep=sweep: not sweep.is_live)
        assert [point.state for point in sweep.points()] == ["stopped", "not run", "not run"]
        assert "No run was started for k = 4, 8." in sweep.results().details
    assert len(stored_runs()) == 2


def test_a_killed_worker_interrupts_its_run_and_the_next_one_works(busy, data, wait_for):
    following = launch(data, **QUICK)
    queueing.trainer_process.warm().kill()
    wait_for(lambda: following.is_finished)
    assert busy.status().state == "interrupted"
    assert "The worker ended" in busy.status().error


def test_a_worker_that_cannot_start_fails_its_jobs_and_hangs_nothing():
    worker = Worker("no_such_module:work")
    for job in [worker.submit(), worker.submit(unsendable=object()), worker.submit()]:
        assert isinstance(job.exception(60), WorkerError)


def test_a_worker_is_replaced_after_a_bug_and_kept_after_a_refusal():
    worker = Worker("timeit:timeit")
    first = worker.warm()
    for error, is_kept in (("OSError", True), ("RuntimeError", False)):
        assert str(worker.submit(stmt=f"raise {error}('Why')").exception(60)) == "Why"
        worker.submit(number=1).result(60)
        assert (worker.warm() is first) == is_kept
    worker.warm().kill()


def test_a_busy_worker_ends_with_its_killed_server(wait_for):
    server = """
from vardass_engine.worker import Worker
worker = Worker("timeit:timeit")
worker.submit(number=1).result()
job = worker.submit(stmt="while True: pass")
print(worker.warm().pid, flush=True)
job.result()
"""
    with subprocess.Popen([sys.executable, "-c", server], stdout=subprocess.PIPE) as process:
        worker = psutil.Process(int(process.stdout.readline()))
        process.kill()
    wait_for(lambda: has_ended(worker))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_the_worker_completes_a_comparison_on_the_card(data, wait_for):
    run = launch(data, steps=200, seeds=5, device="cuda")
    wait_for(lambda: not run.is_live)
    assert (run.status().state, run.status().device[:4]) == ("finished", "cuda")
    assert run.verdict.outcome is not None
    assert np.mean(run.arms["stratified"]["target_accuracy"]) > 0.7
