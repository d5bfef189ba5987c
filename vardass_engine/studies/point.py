"""One value of a sweep, and what became of its run."""

from dataclasses import dataclass
from typing import Self

from vardass_engine.runs.folder import Run
from vardass_engine.training.verdict import Divergence

NOT_RUN = "not run"


@dataclass(frozen=True)
class Point:
    value: float
    state: str = NOT_RUN  # or the run's own, or "deleted" or "unreadable"
    run: Run | None = None
    step: int = 0
    error: str | None = None
    seconds: float = 0
    device: str | None = None

    @classmethod
    def read(cls, value: float, run: Run) -> Self:
        if not run.exists:
            return cls(value, "deleted")
        if run.damage:
            return cls(value, "unreadable")
        status = run.status()
        return cls(
            value, status.state, run, status.step, status.error, status.seconds, status.device
        )

    @property
    def diverged(self) -> list[Divergence]:
        return verdict.diverged if self.run and (verdict := self.run.verdict) else []

    @property
    def has_ended(self) -> bool:
        return self.state not in (NOT_RUN, "waiting", "running")
