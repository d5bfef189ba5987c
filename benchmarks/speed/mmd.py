"""The exact MMD of two whole domains, against `torch.cdist` on whole matrices.

Both are given the bandwidth, and both are checked against our own sum in float64.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from benchmarks.speed.features import DOMAINS, patches
from benchmarks.speed.race import Row, race
from vardass_engine.discrepancy import MMD

ROWS, WARM_UP_ROWS = 20_000, 600


def rows(data: Path) -> Iterator[Row]:
    source, target = (torch.from_numpy(patches(data, ROWS, name)[0]) for name in DOMAINS)
    loss = MMD().fit(source, target)
    assert loss.median is not None
    contenders = loss, partial(whole_matrices, median=loss.median.item())
    for contender in contenders:
        contender(source[:WARM_UP_ROWS], target[:WARM_UP_ROWS])
    ours, theirs = race(*(partial(one, source, target) for one in contenders), repeats=1)
    exact = loss(source.double(), target.double())
    errors = (f"{abs(lap.value / exact - 1):.0e}" for lap in (ours, theirs))
    yield Row(
        f"Exact MMD, {ROWS:,} × {source.shape[1]} a side",
        ours,
        "2×, a tenth of the memory",
        theirs.seconds >= 2 * ours.seconds and theirs.peak_bytes >= 10 * ours.peak_bytes,
        "torch.cdist",
        theirs,
        f"relative error {' / '.join(errors)}",
    )


def whole_matrices(source: Tensor, target: Tensor, median: float) -> Tensor:
    """One matrix at a time, and in place, so that at most two are held."""

    def mean_kernel(x: Tensor, y: Tensor) -> Tensor:
        squares = torch.cdist(x, y).square_()
        values = torch.empty_like(squares)
        rates = (-1 / (m * median**2) for m in MMD.multipliers)
        return torch.stack([torch.mul(squares, r, out=values).exp_().mean() for r in rates]).sum()

    within = mean_kernel(source, source) + mean_kernel(target, target)
    return within - 2 * mean_kernel(source, target)
