"""The app's runs and sweeps: who is let in, and how they share the one worker."""

import shutil
import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock, Thread
from typing import Any, TypeVar

from vardass_engine.errors import InputError
from vardass_engine.guests import require_room
from vardass_engine.line import Job
from vardass_engine.paths import carried, home, is_owner, scope
from vardass_engine.runs.folder import Run, State
from vardass_engine.runs.record import Record
from vardass_engine.worker import Worker

# Runs and sweeps that are waiting or under way. Guests cannot crowd out the owner.
MOST_FOR_OWNER, MOST_FOR_GUEST, MOST_IN_ALL = 8, 2, 40
TURN_SECONDS = 60  # after which a run makes way for another visitor's
POLL_SECONDS = 0.1
LEAST_FREE_BYTES = 10**6

_Work = TypeVar("_Work", bound=Record)

trainer_process = Worker("vardass_engine.runs.turn:take_turn")
_admitted: dict[Record, tuple[str, object]] = {}  # → its visitor, and what was asked for
_jobs: dict[Path, Job] = {}  # by the run's folder
_guard = Lock()


def admit(request: object, make: Callable[[], _Work], work: Callable[[_Work], None]) -> _Work:
    """Make a record and start `work` on it, unless the visitor's same request is under way.

    A full queue is refused before anything is made.
    """
    with _guard:
        same: list[Any] = [own for own, asked in _admitted.items() if asked == (scope(), request)]
        if again := [own for own in same if own.is_live and not own.stop_requested]:
            return again[0]
        _require_a_place()
        claim = ExitStack()
        try:
            claim.enter_context((record := make()).claimed())
        except OSError as error:
            raise InputError(f"Nothing could be saved, so nothing was started: {error}") from error
        _admitted[record] = scope(), request

    def carry_out() -> None:
        try:
            work(record)
        finally:
            _admitted.pop(record)  # first, since whoever waits for the claim holds the guard
            claim.close()

    Thread(target=carried(carry_out), daemon=True).start()
    return record


def train_in_worker(run: Run) -> None:
    """Return once a claimed run has ended, in whatever way."""
    failure = None
    try:
        while run.is_live and not run.stop_requested:
            _await_turn(run)
    except Exception as error:
        failure = str(error)
    # On a full disk this fails too, and the freed lock then shows the run as interrupted.
    with suppress(OSError):
        if (status := run.status()).is_live:
            state: State = "interrupted" if failure else "cancelled"
            if not failure and (run.folder / "result.json").exists():  # of an earlier stop
                state = "stopped"
            run.set_status(replace(status, state=state, error=failure))


def place_in_queue(run: Run) -> int:
    """How many jobs come before it: 0 once it is under way."""
    job = _jobs.get(run.folder)
    return trainer_process.line.place(job) if job else 0


def _await_turn(run: Run) -> None:
    _jobs[run.folder] = job = trainer_process.submit(folder=str(run.folder))
    waited_until = time.monotonic()
    try:
        while not wait([job], POLL_SECONDS).done:
            if (run.stop_requested or not run.exists) and job.cancel():
                return
            if not job.running():
                waited_until = time.monotonic()
            is_overdue = time.monotonic() - waited_until > TURN_SECONDS
            if is_overdue and job.running() and trainer_process.line.holds_up_others(job):
                with suppress(OSError):
                    run.pause_file.touch()
        job.result()
    finally:
        del _jobs[run.folder]
        run.pause_file.unlink(missing_ok=True)


def _require_a_place() -> None:
    visitors = [visitor for visitor, _ in _admitted.copy().values()]
    if (own := visitors.count(scope())) >= (MOST_FOR_OWNER if is_owner() else MOST_FOR_GUEST):
        raise InputError(
            f"You have {own} runs or sweeps in the queue, which is the most at one time. "
            "Stop one, or wait for it to end."
        )
    if len(visitors) >= MOST_IN_ALL and not is_owner():
        raise InputError(f"The queue is full, with {len(visitors)} jobs. Try again in a minute.")
    require_room()
    if shutil.disk_usage(home()).free < LEAST_FREE_BYTES:
        raise InputError("The disk is full. Make room, as by deleting a run, and try again.")
