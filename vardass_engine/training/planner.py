"""A rebuild: from the models as they are now to every arm's batches for the next `T` steps."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import DISCREPANCIES
from vardass_engine.discrepancy.base import REFIT_ROWS
from vardass_engine.discrepancy.mmd import MMD
from vardass_engine.models.stack import ALL, Stack
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.sampling.base import SIDES, Plan, Sampler
from vardass_engine.sampling.planning import plan_pair
from vardass_engine.training.arms import Arm
from vardass_engine.training.config import Config
from vardass_engine.training.health import Health
from vardass_engine.training.problem import Problem
from vardass_engine.training.stopwatch import Stopwatch


class Planner:
    """In a large domain, each seed plans within a new uniform sample of it at each rebuild.

    A batch is unbiased for the sample and the sample for its domain, so the batch is too.
    Uniform arms need no features, and always draw from the whole domain.
    """

    def __init__(self, problem: Problem, config: Config, stack: Stack, health: Health) -> None:
        self._problem, self._config, self._stack, self._health = problem, config, stack, health
        self._domains = (problem.source, problem.target)
        classes = [problem.source_classes] * config.seeds
        self.arms = {name: Arm.named(name, config, classes) for name in config.arms}
        self.discrepancy = DISCREPANCIES[config.discrepancy]()
        self.plans: dict[str, list[tuple[Plan, Plan]]] = {}  # arm → a pair a seed, within `samples`
        self.samples: list[Tensor | None] = [None, None]  # (seeds, m) rows, or None for them all
        # Load the compiled code now, so that no arm's time pays for it.
        rows = torch.eye(3, device=problem.source.device)
        for name in config.samplers:
            plan_pair(rows, rows, 2, self.discrepancy, name, 2, method=config.method)

    def rebuild(self, step: int, stopwatch: Stopwatch) -> dict[str, list[list[Plan]]]:
        """By arm and seed, plans for the target, the source and any task loss with its own."""
        config = self._config
        steps = min(config.rebuild_every, config.steps - step)
        self.samples = [*map(self._sample, self._domains, SIDES, (step, step))]
        if self.discrepancy.needs_fit:
            with stopwatch.timing(*config.arms):
                self._measure_bandwidths()
        by_model = {}
        for name in config.arms:
            with stopwatch.timing(name):
                by_model[name] = list(self._plan(name, step, steps))
        return by_model

    def features(self, arm: str) -> tuple[Tensor, Tensor]:
        """An arm's current features of the rows in `samples`: `(seeds, m, bottleneck)` a domain."""
        models = self._config.models_of(arm)
        source, target = (
            self._health.screened(self._stack.embed(inputs, models, rows), models)
            for inputs, rows in zip(self._domains, self.samples, strict=True)
        )
        return source, target

    def samplers(self) -> list[Sampler]:
        return [own for arm in self.arms.values() for own in (*arm.samplers, *arm.task_samplers)]

    def _sample(self, inputs: Tensor, side: str, step: int) -> Tensor | None:
        limit = self._config.rows_per_rebuild
        if len(inputs) <= limit:
            return None
        streams = (stream(seed, "embedded", side, str(step)) for seed in self._config.seed_values)
        rows = np.stack([sample_rows(len(inputs), limit, rng) for rng in streams])
        return torch.from_numpy(rows).to(inputs.device)

    def _measure_bandwidths(self) -> None:
        rng = stream(self._config.first_seed, "bandwidth rows")
        chosen = (inputs[sample_rows(len(inputs), REFIT_ROWS, rng)] for inputs in self._domains)
        source, target = (self._health.screened(self._stack.embed(x), ALL) for x in chosen)
        fitted, held = self.discrepancy.fit(source, target), self.discrepancy
        if isinstance(fitted, MMD) and isinstance(held, MMD) and held.median is not None:
            assert fitted.median is not None
            held.median.copy_(fitted.median)  # in place, where a CUDA graph will look for it
        else:
            self.discrepancy = fitted

    def _plan(self, name: str, step: int, steps: int) -> Iterator[list[Plan]]:
        arm, config, samples = self.arms[name], self._config, self.samples
        if arm.is_uniform:
            samples = [None, None]
        elif any(rows is not None for rows in samples):
            # What a sampler carries over, such as its last strata, is about other rows.
            classes, rows = self._problem.source_classes, samples[0]
            by_seed = [classes] * config.seeds if rows is None else list(classes[rows])
            arm = Arm.named(name, config, by_seed, step)
        if arm.samplers[0].uses_features:
            domains = list(zip(*self.features(name), strict=True))
        else:  # only their number matters
            sides = zip(self._domains, samples, strict=True)
            source, target = (x if rows is None else x[: rows.shape[1]] for x, rows in sides)
            domains = [(source, target)] * config.seeds
        fitted = self.discrepancy.for_models(config.models_of(name))
        self.plans[name] = []
        for seed, (sampler, (source, target)) in enumerate(zip(arm.samplers, domains, strict=True)):
            pair = sampler.plan_pair(source, target, fitted.for_models(seed), steps)
            self.plans[name].append(pair)
            own, other = (
                plan if rows is None else replace(plan, indices=rows[seed][plan.indices])
                for plan, rows in zip(pair, samples, strict=True)
            )
            tasks = arm.task_samplers[seed : seed + 1]
            yield [other, own, *(task.plan(source, fitted, steps, "source") for task in tasks)]
