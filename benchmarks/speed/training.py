"""A whole comparison beside the same number of models, trained one at a time.

Ours is `ve.compare`, which also builds strata, logs its metrics and writes the run's folder. The
baselines only train, with uniform batches, and predict once.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import torch
from threadpoolctl import threadpool_limits

import vardass_engine as ve
from benchmarks.contenders import plain_network, skada
from benchmarks.speed.race import Row, race
from benchmarks.tasks import load_task
from vardass_engine.data.split import split_rows
from vardass_engine.training.config import SOURCE_ONLY, Config, configure
from vardass_engine.training.problem import Problem, make_problem
from vardass_engine.training.requirements import target_to_adapt_to

CASES = (("MNIST → USPS", "coral"), ("MNIST → USPS", "mmd"), ("SURF amazon → caltech", "coral"))


def rows(data: Path) -> Iterator[Row]:
    for task, loss in CASES:
        yield _row(data, task, configure(discrepancy=loss, seeds=5, device="cpu"), skada, 4)
    if torch.cuda.is_available():
        yield _row(data, CASES[0][0], configure(seeds=16, device="cuda"), plain_loop, 20)


def _row(
    data: Path, task: str, config: Config, baseline: Callable[..., np.ndarray], goal: float
) -> Row:
    dataset = load_task(task, data)
    target = target_to_adapt_to(dataset)
    split = split_rows(target.features, config.holdout, config.first_seed)

    def ours(settings: Config = config) -> float | None:
        with TemporaryDirectory() as folder, patch.dict("os.environ", VARDASS_HOME=folder):
            verdict = ve.compare(dataset, **vars(settings)).verdict
        return verdict.variance_ratio

    def theirs(settings: Config = config) -> list[np.ndarray]:
        problem = make_problem(dataset, split, settings)
        with threadpool_limits(1):  # a second thread slows so small a step down
            return [
                baseline(problem, settings, place, adapt=arm != SOURCE_ONLY)
                for arm in settings.arms
                for place in range(settings.seeds)
            ]

    for warm_up in (ours, theirs):
        warm_up(replace(config, steps=5, seeds=1))
    mine, other = race(ours, theirs, repeats=1)
    return Row(
        f"3 arms × {config.seeds} seeds, {task}, {config.discrepancy.upper()}, {config.device}",
        mine,
        f"{goal}×",
        other.seconds >= goal * mine.seconds,
        baseline.__name__.replace("_", " "),
        other,
        f"variance {mine.value:.0%} of uniform's",
    )


def plain_loop(problem: Problem, config: Config, place: int, *, adapt: bool) -> np.ndarray:
    """CORAL as one would write it, with the data on the card and no wait for it until the end."""
    device, k = problem.source.device, config.batch_size
    network = plain_network(problem, config, place).to(device)
    embed, optimiser = (
        network[:-1],
        torch.optim.Adam(network.parameters(), config.learning_rate, fused=True),
    )
    batches = (
        torch.randint(len(domain), (config.steps, k), device=device)
        for domain in (problem.source, problem.target)
    )
    for step, (own, other) in enumerate(zip(*batches, strict=True)):
        x = embed(problem.source[own])
        loss = torch.nn.functional.cross_entropy(network[-1](x), problem.source_classes[own])
        if adapt:
            y = embed(problem.target[other])
            means = x.mean(0), y.mean(0)
            first, second = x - means[0], y - means[1]
            gap = ((first.T @ first - second.T @ second) / k).square().mean()
            gap = gap + (means[0] - means[1]).square().mean()
            loss = loss + config.lambda_ * config.ramp(step) * gap
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    with torch.no_grad():
        return network(problem.test).argmax(1).cpu().numpy()
