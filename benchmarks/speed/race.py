"""Timing contenders side by side, and the row of the table that results."""

import statistics
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psutil
import torch

MEMORY_POLL_SECONDS = 0.002


@dataclass(frozen=True)
class Lap:
    seconds: float  # the median
    peak_bytes: int  # the most that one call added: on the card if it used one, else the process
    value: Any  # what the last call returned


@dataclass(frozen=True)
class Row:
    work: str
    ours: Lap
    target: str
    met: bool
    baseline: str = ""
    theirs: Lap | None = None
    quality: str = ""  # such as the variance that each reached

    def cells(self) -> list[str]:
        ours, theirs = self.ours, self.theirs
        return [
            self.work,
            self.baseline,
            f"{ours.seconds:.3g} s",
            f"{theirs.seconds:.3g} s" if theirs else "",
            f"{theirs.seconds / ours.seconds:.3g}×" if theirs else "",
            " / ".join(f"{lap.peak_bytes / 1e6:,.0f}" for lap in (ours, theirs) if lap),
            self.quality,
            self.target,
            "yes" if self.met else "no",
        ]


def race(*contenders: Callable[[], Any], repeats: int = 3) -> list[Lap]:
    """They take turns, so that a slow spell of the machine falls on all. Warm them up first."""
    rounds = [[_lap(contender) for contender in contenders] for _ in range(repeats)]
    return [
        Lap(
            statistics.median(lap.seconds for lap in laps),
            max(lap.peak_bytes for lap in laps),
            laps[-1].value,
        )
        for laps in zip(*rounds, strict=True)
    ]


def _lap(work: Callable[[], Any]) -> Lap:
    process, done = psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(MEMORY_POLL_SECONDS):
            resident.append(process.memory_info().rss)

    card = torch.cuda.is_available()
    if card:
        torch.cuda.reset_peak_memory_stats()
    held = torch.cuda.memory_allocated() if card else 0
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    start = time.perf_counter()
    value = work()
    if card:
        torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    done.set()
    watcher.join()
    on_card = torch.cuda.max_memory_allocated() - held if card else 0
    return Lap(seconds, on_card or max(resident) - resident[0], value)
