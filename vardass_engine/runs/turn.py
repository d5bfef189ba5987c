"""The worker's job: one turn of training, which ends early if the run is asked to make way."""

from pathlib import Path

from vardass_engine.guests import require_allowance
from vardass_engine.runs.execution import execute
from vardass_engine.runs.folder import Run, Status

ALLOWANCE_SECONDS = 10  # between checks of a guest's limits, which walk their folders


def take_turn(folder: str) -> None:
    run, checked = Run(Path(folder)), 0.0

    def keep_within_allowance(status: Status) -> None:
        nonlocal checked
        if status.state == "running" and status.seconds > checked + ALLOWANCE_SECONDS:
            # With a backbone it alone can exceed a guest's room, but it goes when the run ends.
            lent = run.resume_file.stat().st_size if run.resume_file.exists() else 0
            require_allowance(checked := status.seconds, lent)

    execute(run, keep_within_allowance, run.pause_file.exists)
