"""Carrying out a run, from its start or from where it was cut short, and reporting its status."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from vardass_engine.errors import plain_message
from vardass_engine.runs.folder import Run, Status
from vardass_engine.runs.recorder import Recorder

STATUS_SECONDS = 0.5


def execute(
    run: Run,
    on_status: Callable[[Status], None] = lambda status: None,
    should_pause: Callable[[], bool] = lambda: False,
) -> None:
    """Train until the last step or a request to stop. A failure is recorded and raised again.

    Args:
        should_pause: asked between rounds. A paused run is left waiting, and loses no step.
    """
    began, status = time.perf_counter(), Status("running")

    def report(**changes: Any) -> None:
        nonlocal status
        status = replace(status, seconds=time.perf_counter() - began, **changes)
        run.set_status(status)
        on_status(status)

    def go_on() -> bool:
        pausing = trainer.step > first_step and should_pause()
        recorder.keep_place(time.perf_counter() - began, now=pausing)
        return not pausing

    try:
        report()
        recorder = Recorder(run)
        trainer, began = recorder.trainer, began - recorder.earlier_seconds
        first_step = trainer.step
        report(device=str(trainer.problem.source.device), step=first_step)
        for step in trainer.run(go_on):
            finished = step == run.config.steps
            last = finished or (step > 0 and run.stop_requested)
            recorder.record(last)
            if last:
                report(state="finished" if finished else "stopped", step=step)
                break
            if time.perf_counter() - began > status.seconds + STATUS_SECONDS:
                report(step=step)
        else:
            report(state="waiting", step=trainer.step)
    except Exception as error:
        report(state="failed", error=plain_message(error) or f"{type(error).__name__}: {error}")
        raise
    if status.state == "finished":
        run.resume_file.unlink(missing_ok=True)
