"""What is logged during a comparison, for each arm and seed. A diverged model has only seconds.

accuracy     The share of labelled test rows that the model gets right.
variance     `E‖μ̂ − μ‖²` of both domains: the closed form for uniform and stratified batches,
             and for the others the mean over the plan in use, which includes any squared bias.
             Always on the candidate arm's features and bandwidth, so that curves are comparable.
discrepancy  The run's loss on fixed training rows, with features rescaled to unit pooled variance
             and one fixed kernel: the raw loss also falls when features merely shrink.
seconds      The arm's training time so far, for all of its seeds and with its rebuilds.
"""

import math
from typing import TypedDict

import numpy as np
import torch
from torch import Tensor

from vardass_engine.randomness import sample_rows, stream
from vardass_engine.strata.objective import sample_correction, spread
from vardass_engine.training.config import SOURCE_ONLY, Config
from vardass_engine.training.trainer import Trainer
from vardass_engine.variance.exact import UniformBatches, plan_variance

IMAGE_MONITOR_ROWS = 256  # a domain; more would make logging cost more than training


class Metrics(TypedDict):
    step: int
    arm: str
    seed: int
    accuracy: float | None
    variance: float | None
    discrepancy: float | None
    seconds: float


def log_steps(config: Config, points: int) -> set[int]:
    """About `points` steps that fall at every age of the strata, not only when they are fresh."""
    interval = max(config.steps // points, 1)
    while math.gcd(interval, config.rebuild_every) > 1:
        interval += 1
    return {*range(0, config.steps, interval), config.steps}


def measure(trainer: Trainer, correct: np.ndarray) -> list[Metrics]:
    """`correct` has every model's marks, `(models, rows)`, and no rows if there are no labels."""
    config, seconds = trainer.config, trainer.stopwatch.read()
    features = trainer.planner.features(config.candidate)
    variances = _variances(trainer, features)
    gaps = {arm: _discrepancies(trainer, arm, features) for arm in config.arms}
    sound = trainer.health.sound.tolist()
    measurable = sound[config.models_of(config.candidate)]
    return [
        Metrics(
            step=trainer.step,
            arm=arm,
            seed=config.seed_values[seed],
            accuracy=float(correct[model].mean()) if sound[model] and correct.size else None,
            variance=variances[arm][seed]
            if sound[model] and measurable[seed] and arm in variances
            else None,
            discrepancy=gaps[arm][seed] if sound[model] else None,
            seconds=seconds[arm],
        )
        for arm in config.arms
        for seed, model in enumerate(range(len(sound))[config.models_of(arm)])
    ]


def _variances(trainer: Trainer, features: tuple[Tensor, Tensor]) -> dict[str, list[float]]:
    config, planner, problem = trainer.config, trainer.planner, trainer.problem
    fits = planner.discrepancy.for_models(config.models_of(config.candidate))
    totals = {arm: [0.0] * config.seeds for arm in config.arms if arm != SOURCE_ONLY}
    for side, domain in enumerate((problem.source, problem.target)):
        for seed, points in enumerate(features[side]):
            fitted, rows, used = fits.for_models(seed), len(domain), len(points)
            within = spread(points, fitted.kernel(points), fitted.monitor_rows).item()
            whole = within * float(sample_correction(used, rows))
            uniform = UniformBatches((whole,), (rows,))
            for arm, own in totals.items():
                plan = planner.plans[arm][seed][side]
                if planner.arms[arm].is_uniform:
                    own[seed] += uniform.variance(plan.indices.shape[1])
                else:  # the batch's error within the sample, and the sample's within the domain
                    error = plan_variance(points, plan, fitted, max_rows=fitted.monitor_rows)
                    own[seed] += error + uniform.variance(used)
    return totals


def _discrepancies(trainer: Trainer, arm: str, candidate: tuple[Tensor, Tensor]) -> list[float]:
    stack, models, rng = trainer.stack, trainer.config.models_of(arm), stream(0, "monitor")
    monitor = trainer.planner.discrepancy.for_unit_variance(stack.architecture.bottleneck)
    limit = IMAGE_MONITOR_ROWS if stack.architecture.takes_images else monitor.monitor_rows
    sides = []
    for inputs, known in zip(
        (trainer.problem.source, trainer.problem.target), candidate, strict=True
    ):
        rows = sample_rows(len(inputs), limit, rng) if len(inputs) > limit else slice(None)
        if arm == trainer.config.candidate and known.shape[1] == len(inputs):
            sides.append(known[:, rows])
        else:
            sides.append(trainer.health.screened(stack.embed(inputs[rows], models), models))
    gaps = []
    for source, target in zip(*sides, strict=True):
        pooled = torch.cat([source, target])
        deviation = (pooled - pooled.mean(0)).square().mean().sqrt().clamp_min(1e-12)
        gaps.append(monitor(source / deviation, target / deviation))
    return torch.stack(gaps).tolist()
