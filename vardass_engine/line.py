"""Jobs that wait for one worker. Visitors take turns, and each one's own jobs keep their order."""

from concurrent.futures import Future
from itertools import chain, zip_longest
from threading import Condition
from typing import Any

from vardass_engine.paths import scope


class Job(Future[None]):
    """It can be cancelled while it waits."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        super().__init__()
        self.arguments, self.visitor = arguments, scope()


class Line:
    def __init__(self) -> None:
        self._jobs: dict[str, list[Job]] = {}  # by visitor, starting with whose turn it is
        self._changed = Condition()

    def join(self, job: Job) -> None:
        with self._changed:
            self._jobs.setdefault(job.visitor, []).append(job)
            job.add_done_callback(self._leave)
            self._changed.notify()

    def place(self, job: Job) -> int:
        """How many jobs come before it, with the one under way."""
        order = self._order()
        return order.index(job) if job in order else 0

    def holds_up_others(self, job: Job) -> bool:
        return any(other.visitor != job.visitor for other in self._order())

    def take(self) -> Job:
        """Wait for the job whose turn it is, and mark it as under way."""
        with self._changed:
            while True:
                job = self._changed.wait_for(self._order)[0]
                if job.set_running_or_notify_cancel():
                    return job
                self._leave(job)

    def _order(self) -> list[Job]:
        with self._changed:
            return [job for job in chain(*zip_longest(*self._jobs.values())) if job]

    def _leave(self, job: Any) -> None:
        with self._changed:
            if job in (own := self._jobs.get(job.visitor, [])):
                own.remove(job)
                if not own:
                    del self._jobs[job.visitor]
                elif not job.cancelled():  # its visitor has had a turn
                    self._jobs[job.visitor] = self._jobs.pop(job.visitor)
