"""Sharing out work that runs at memory speed, where one core is the limit."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import pyarrow as pa

Result = TypeVar("Result")


def in_threads(work: Callable[[range], Result], count: int) -> list[Result]:
    """`work` on consecutive shares of `range(count)`, one a core."""
    cores = min(pa.cpu_count(), 8)
    bounds = [count * core // cores for core in range(cores + 1)]
    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(work, [range(*share) for share in pairwise(bounds)]))
