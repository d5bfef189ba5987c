"""Each arm's training time, kept without making the host wait for a GPU."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch


class Stopwatch:
    def __init__(self, arms: Iterable[str], device: torch.device) -> None:
        self._seconds = dict.fromkeys(arms, 0.0)
        self._device = device
        self._unread: list[tuple[tuple[str, ...], torch.cuda.Event, torch.cuda.Event]] = []

    @contextmanager
    def timing(self, *arms: str) -> Iterator[None]:
        """Share the time of the enclosed work equally among `arms`."""
        if self._device.type == "cuda":
            mark = self._mark()
            yield
            self._unread.append((arms, mark, self._mark()))
        else:
            start = time.perf_counter()
            yield
            self.add(time.perf_counter() - start, *arms)

    def add(self, seconds: float, *arms: str) -> None:
        for arm in arms:
            self._seconds[arm] += seconds / len(arms)

    def read(self) -> dict[str, float]:
        """Seconds by arm. This waits for the work that a GPU still has queued."""
        for arms, start, end in self._unread:
            end.synchronize()
            self.add(start.elapsed_time(end) / 1000, *arms)
        self._unread.clear()
        return dict(self._seconds)

    def _mark(self) -> torch.cuda.Event:
        event = torch.cuda.Event(enable_timing=True)
        event.record(torch.cuda.current_stream(self._device))
        return event
