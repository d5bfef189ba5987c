"""Training of every arm and seed in step. Arms differ in their sampler and in nothing else."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from vardass_engine.discrepancy import DISCREPANCIES
from vardass_engine.errors import InputError
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.sampling import BASELINE
from vardass_engine.sampling.base import Plan
from vardass_engine.sampling.planning import make_sampler, plan
from vardass_engine.training.adam import Adam
from vardass_engine.training.config import SOURCE_ONLY, Config
from vardass_engine.training.problem import Problem

BANDWIDTH_ROWS = 192  # a domain


class Trainer:
    def __init__(self, problem: Problem, config: Config) -> None:
        self.problem, self.config = problem, config
        self.stack = stack = problem.stack(config)
        self.discrepancy = DISCREPANCIES[config.discrepancy]()
        self.plans: dict[str, list[tuple[Plan, Plan]]] = {}  # arm → a pair for each seed
        self.seconds = dict.fromkeys(config.arms, 0.0)
        rates = dict.fromkeys(stack.parameters(), config.learning_rate)
        rates |= dict.fromkeys(stack.backbone_parameters(), config.backbone_learning_rate)
        self._optimisers = [
            Adam([parameter for parameter in rates if rates[parameter] == rate], rate)
            for rate in set(rates.values())
        ]
        self._samplers = {
            arm: [
                make_sampler(
                    BASELINE if arm == SOURCE_ONLY else arm, config.batch_size, seed, config.method
                )
                for seed in config.seed_values
            ]
            for arm in config.arms
        }
        self._lambdas = torch.full((stack.count,), config.lambda_, device=problem.source.device)
        self._lambdas[config.models_of(SOURCE_ONLY)] = 0
        # Load the compiled strata code now, so that no arm's time pays for it.
        plan(torch.eye(3, device=problem.source.device), 2, self.discrepancy, method=config.method)

    def run(self) -> Iterator[int]:
        """Train, yielding the number of steps taken before each step and after the last."""
        for step in range(self.config.steps):
            turn = step % self.config.rebuild_every
            if turn == 0:
                self._rebuild(step)
            yield step
            with self._timed(*self.config.arms):
                self._step(turn, ramp=min(4 * step / self.config.steps, 1))
        yield self.config.steps

    def features(self, arm: str) -> tuple[Tensor, Tensor]:
        """An arm's current features of every training row: `(seeds, n, bottleneck)` a domain."""
        models = self.config.models_of(arm)
        source, target = (
            self.stack.embed(x, models) for x in (self.problem.source, self.problem.target)
        )
        if not (source.sum() + target.sum()).isfinite():
            raise InputError(f"The {arm} arm diverged. Lower the learning rate or lambda.")
        return source, target

    def predictions(self) -> np.ndarray:
        """Every model's class number for each test row: `(models, rows)`."""
        return self.stack.classify(self.problem.test).argmax(-1).cpu().numpy()

    def _step(self, turn: int, ramp: float) -> None:
        for models in self.stack.groups():
            source_rows, target_rows = (rows[turn, models] for rows in self._indices)
            w, v = (weights[turn, models] for weights in self._weights)
            inputs = torch.cat(
                [self.problem.source[source_rows], self.problem.target[target_rows]], 1
            )
            source, target = self.stack(inputs, models).split([w.shape[1], v.shape[1]], 1)
            logits = self.stack.classifier(source, models)
            errors = cross_entropy(
                logits.mT, self.problem.source_classes[source_rows], reduction="none"
            )
            gaps = self.discrepancy.for_models(models).measure(source, target, w, v)
            # A sum over models leaves each one's gradient its own.
            ((errors * w).sum() + ramp * (self._lambdas[models] * gaps).sum()).backward()
        for optimiser in self._optimisers:
            optimiser.step()

    def _rebuild(self, step: int) -> None:
        config = self.config
        if self.discrepancy.needs_fit:
            with self._timed(*config.arms):
                self._measure_bandwidths()
        for arm in config.arms:
            with self._timed(arm):
                self.plans[arm] = self._plan(arm, min(config.rebuild_every, config.steps - step))
        pairs = [pair for arm in config.arms for pair in self.plans[arm]]
        sides = list(zip(*pairs, strict=True))
        self._indices = [torch.stack([p.indices for p in side], 1) for side in sides]
        self._weights = [torch.stack([p.weights for p in side], 1) for side in sides]

    def _measure_bandwidths(self) -> None:
        rng = stream(self.config.first_seed, "bandwidth rows")
        source, target = (
            self.stack.embed(inputs[sample_rows(len(inputs), BANDWIDTH_ROWS, rng)])
            for inputs in (self.problem.source, self.problem.target)
        )
        self.discrepancy = self.discrepancy.fit(source, target)

    def _plan(self, arm: str, steps: int) -> list[tuple[Plan, Plan]]:
        samplers = self._samplers[arm]
        if samplers[0].uses_features:
            domains = list(zip(*self.features(arm), strict=True))
        else:
            domains = [(self.problem.source, self.problem.target)] * len(samplers)
        fitted = self.discrepancy.for_models(self.config.models_of(arm))
        return [
            sampler.plan_pair(source, target, fitted.for_models(seed), steps)
            for seed, (sampler, (source, target)) in enumerate(zip(samplers, domains, strict=True))
        ]

    @contextmanager
    def _timed(self, *arms: str) -> Iterator[None]:
        """Share the time of the enclosed work equally among `arms`."""
        start = time.perf_counter()
        yield
        if self.problem.source.is_cuda:
            torch.cuda.synchronize(self.problem.source.device)
        for arm in arms:
            self.seconds[arm] += (time.perf_counter() - start) / len(arms)
