"""What strata add to fine-tuning ResNet-18. The two arms take their steps in turn."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.contenders import trained
from benchmarks.speed.race import Lap, Row, race
from benchmarks.tasks import load_task
from vardass_engine.data.split import split_rows
from vardass_engine.training.config import BACKBONE, configure
from vardass_engine.training.metrics import measure
from vardass_engine.training.problem import make_problem
from vardass_engine.training.requirements import target_to_adapt_to

ARMS = ("stratified", "uniform")
MOST_OVERHEAD = 0.1
# Whole rounds, so that rebuilds take the share of the time that they would in a longer run.
CPU_RUN, GPU_RUN = {"steps": 100, "input_size": 64}, {"steps": 500, "input_size": 224}


def rows(data: Path) -> Iterator[Row]:
    yield _row(data, device="cpu", **CPU_RUN)
    if torch.cuda.is_available():
        yield _row(data, device="cuda", **GPU_RUN)


def _row(data: Path, **settings: object) -> Row:
    dataset = load_task("ResNet-18 amazon → webcam", data)
    config = configure(network=BACKBONE, batch_size=32, rebuild_every=100, seeds=1, **settings)
    split = split_rows(target_to_adapt_to(dataset).features, config.holdout, config.first_seed)
    problem = make_problem(dataset, split, config)
    trained(problem, replace(config, steps=2), *ARMS)
    (both,) = race(lambda: trained(problem, config, *ARMS), repeats=1)
    logs = measure(both.value, np.empty((len(ARMS), 0)))
    ours, theirs = (Lap(log["seconds"], both.peak_bytes, log["variance"]) for log in logs)
    overhead = ours.seconds / theirs.seconds - 1
    return Row(
        f"ResNet-18 fine-tuning, {config.input_size} px, {config.steps} steps, {config.device}",
        ours,
        f"at most +{MOST_OVERHEAD:.0%}",
        overhead <= MOST_OVERHEAD,
        "uniform batches",
        theirs,
        f"{overhead:+.1%} time; variance {ours.value / theirs.value:.0%} of uniform's at the end",
    )
