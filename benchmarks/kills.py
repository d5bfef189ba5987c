"""Kill training at random moments, resume it each time, and check that no result is lost.

python -m benchmarks.kills [KILLS] [SEED]

The victims take turns: a terminal's process, the app's worker, and the process that queues for it.
"""

import os
import subprocess
import sys
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Any

import psutil
import torch

import vardass_engine as ve
from benchmarks.starting import empty_home
from benchmarks.tables import print_table
from vardass_engine.data.store import save_dataset
from vardass_engine.runs.folder import Run
from vardass_engine.runs.starting import launch
from vardass_engine.storage import file_fingerprint, fingerprint
from vardass_engine.studies.record import Sweep
from vardass_engine.studies.resuming import relaunch
from vardass_engine.studies.starting import launch_sweep

VICTIMS = ("terminal", "worker", "server")
VALUES = (0.5, 2.0)  # of λ; the last is also that of the single runs
PATIENCE = 300


def kill_and_resume(kills: int, seed: int, steps: int) -> Counter[str]:
    """It raises an AssertionError at the first loss, and otherwise counts what happened."""
    rng, counts, began = Random(seed), Counter[str](), time.monotonic()
    alone = [ve.compare(ve.shifted_moons(), lambda_=own, **_settings(steps)) for own in VALUES]
    expected = {run.config: outcome(run) for run in alone}
    span, finished = min(time.monotonic() - began, 3 * alone[-1].status().seconds), set(alone)
    for victim in islice(cycle(VICTIMS), kills):
        _kill(victim, steps, rng.uniform(0, span))
        assert not Run.damaged() | Sweep.damaged()
        states = {run: run.status().state for run in Run.stored()}
        assert all(states.get(run) == "finished" for run in finished)
        finished = {run for run in states if states[run] == "finished"}
        assert all(outcome(run) == expected[run.config] for run in finished)
        counts["kills"] += 1
        counts["with a place to resume from"] += any(
            (run.folder / "resume.safetensors").exists() for run in set(states) - finished
        )
    for work in _unfinished():
        ve.resume(work)
    assert all(outcome(run) == expected[run.config] for run in Run.stored())
    counts.update({"runs equal to one left alone": len(Run.stored()) - len(alone)})
    counts.update({"sweeps finished": sum(sweep.is_finished for sweep in Sweep.stored())})
    return counts


def outcome(run: Run) -> str:
    """A hash of all that a run found, which is everything but its times."""
    models = sorted(run.folder.glob("checkpoints/*/*/step-*"))
    accuracies = [about["target_accuracy"] for about in run.arms.values()]
    curves = run.metrics().drop(columns="seconds").to_csv()
    return fingerprint(curves, accuracies, *map(file_fingerprint, models))


def work_for_ever(victim: str, steps: int) -> None:
    """Resume whatever is unfinished, and then start runs and sweeps in turn."""
    dataset, settings = ve.shifted_moons(), _settings(steps)
    while True:
        left, sweeping = _unfinished(), len(Run.stored()) % 3 == 0
        if victim == "terminal" and left:
            ve.resume(left[0])
        elif victim == "terminal" and sweeping:
            ve.sweep(dataset, "lambda", VALUES, **settings)
        elif victim == "terminal":
            ve.compare(dataset, lambda_=VALUES[-1], **settings)
        elif left:
            relaunch(left[0])
        elif sweeping:
            launch_sweep(save_dataset(dataset), "lambda", VALUES, **settings)
        else:
            launch(save_dataset(dataset), lambda_=VALUES[-1], **settings)
        _wait_until(lambda: not any(work.is_locked for work in _everything()))


def _kill(victim: str, steps: int, delay: float) -> None:
    code = f"from benchmarks.kills import work_for_ever; work_for_ever({victim!r}, {steps})"
    # The number of threads decides the order of a long sum, and so its last digits.
    threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(torch.get_num_threads()))
    command, root = [sys.executable, "-c", code], Path(__file__).parents[1]
    process = psutil.Process(subprocess.Popen(command, cwd=root, env=os.environ | threads).pid)
    try:
        _wait_until(
            lambda: any(s.state == "running" and s.device for s in map(Run.status, _runs()))
        )
        time.sleep(delay)
        workers = process.children()
        if victim == "worker":
            workers[0].kill()
            # Its server has to notice, and start another to carry on with.
            _wait_until(lambda: set(process.children()) - set(workers))
            workers = process.children()
    finally:
        process.kill()
        process.wait()
    _wait_until(lambda: all(map(has_ended, workers)))


def has_ended(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _settings(steps: int) -> dict[str, Any]:
    return {"steps": steps, "seeds": 2, "rebuild_every": 10, "device": "cpu"}


def _runs() -> list[Run]:
    return [run for run in Run.stored() if run.is_locked]


def _everything() -> list[Run | Sweep]:
    return [*Sweep.stored(), *Run.stored()]


def _unfinished() -> list[Run | Sweep]:
    return [work for work in _everything() if not work.is_finished]


def _wait_until(condition: Any) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "something hangs"
        time.sleep(0.1)


def main(kills: int = 20, seed: int = 0) -> None:
    with empty_home():
        counts = kill_and_resume(kills, seed, steps=600)
    print_table(["what", "count"], ([what, str(count)] for what, count in counts.items()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
