"""Training of every arm and seed in step. Arms differ in their batches and in nothing else."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from vardass_engine.sampling.base import Plan
from vardass_engine.training.adam import Adam
from vardass_engine.training.config import SOURCE_ONLY, Config
from vardass_engine.training.cuda_graph import Graphed
from vardass_engine.training.health import Health
from vardass_engine.training.planner import Planner
from vardass_engine.training.problem import Problem
from vardass_engine.training.stopwatch import Stopwatch


@dataclass(frozen=True, eq=False)
class _Pass:
    """Arms that take a step together."""

    arms: tuple[str, ...]
    add_gradients: Callable[..., None]

    def stacked(self, plans: dict[str, list[list[Plan]]]) -> list[Tensor]:
        """The indices and the weights of each part of a batch in turn: `(steps, models, rows)`."""
        parts = zip(*chain.from_iterable(plans[arm] for arm in self.arms), strict=True)
        return [
            torch.stack(column, 1)
            for part in parts
            for column in ([plan.indices for plan in part], [plan.weights for plan in part])
        ]


class Trainer:
    def __init__(self, problem: Problem, config: Config) -> None:
        self.problem, self.config, device = problem, config, problem.source.device
        self.stack = stack = problem.stack(config)
        self.health, self.stopwatch = Health(config, device), Stopwatch(config.arms, device)
        self.planner = Planner(problem, config, stack, self.health)
        self.step = 0
        stack.overwrite_gradients()
        rates = dict.fromkeys(stack.parameters(), config.learning_rate)
        rates |= dict.fromkeys(stack.backbone_parameters(), config.backbone_learning_rate)
        self.optimisers = [
            Adam([own for own in rates if rates[own] == rate], rate)
            for rate in sorted(set(rates.values()))
        ]
        lambdas = [config.lambda_ * (name != SOURCE_ONLY) for name in config.arms]
        self._lambdas = torch.tensor(lambdas, device=device).float().repeat_interleave(config.seeds)

    def run(self, go_on: Callable[[], bool] = lambda: True) -> Iterator[int]:
        """Train, yielding the number of steps taken before each step and after the last.

        Args:
            go_on: asked before each rebuild, where the trainer's state can be saved.
        """
        config, passes = self.config, [*self._passes()]
        while self.step < config.steps:
            if not go_on():
                return
            plans = self.planner.rebuild(self.step, self.stopwatch)
            batches = [one.stacked(plans) for one in passes]
            steps = range(self.step, self.step + len(batches[0][0]))
            ramps = self._lambdas.new_tensor([config.ramp(step) for step in steps])
            for turn, ramp in enumerate(ramps):
                yield self.step
                for one, columns in zip(passes, batches, strict=True):
                    with self.stopwatch.timing(*one.arms):
                        one.add_gradients(ramp, *(own[turn] for own in columns))
                with self.stopwatch.timing(*config.arms):
                    for optimiser in self.optimisers:
                        optimiser.step()
                self.step += 1
        yield self.step

    def predictions(self, rows: np.ndarray | None = None) -> np.ndarray:
        """Every model's class number for the test rows, or for some of them: `(models, rows)`."""
        inputs = self.problem.test if rows is None else self.problem.test[rows]
        return self.stack.predict(inputs).cpu().numpy()

    def _passes(self) -> Iterator[_Pass]:
        """They refer to the trainer, so keeping them in it would keep its data from being freed."""
        config, problem = self.config, self.problem
        # Arms that share a pass also share its fixed cost. So that their times stay comparable,
        # none does unless all can.
        alike = len({arm.shape for arm in self.planner.arms.values()}) == 1
        for arms in [config.arms] if alike else [(name,) for name in config.arms]:
            models = slice(config.models_of(arms[0]).start, config.models_of(arms[-1]).stop)
            add = partial(self._add_gradients, models)
            yield _Pass(arms, Graphed(add, problem.source.device) if uses_graphs(problem) else add)

    def _add_gradients(self, models: slice, ramp: Tensor, *batch: Tensor) -> None:
        """`batch` has the target's part, the source's, and the task loss's if it has its own."""
        problem, discrepancy = self.problem, self.planner.discrepancy
        for group, places in self.stack.groups(models):
            rows, weights = ([own[places] for own in batch[start::2]] for start in (0, 1))
            domains = (problem.target, problem.source, problem.source)
            inputs = torch.cat([*map(_gathered, domains, rows)], 1)
            features = self.stack(inputs, group).split([own.shape[1] for own in rows], 1)
            logits = self.stack.classifier(features[-1], group)
            errors = cross_entropy(logits.mT, problem.source_classes[rows[-1]], reduction="none")
            gaps = discrepancy.for_models(group).measure(
                features[1], features[0], weights[1], weights[0]
            )
            task_losses = (errors * weights[-1]).sum(1)
            losses = task_losses + ramp * (self._lambdas[group] * gaps)
            losses.sum().backward()  # a sum over models leaves each one's gradient its own
            self.health.count_step(task_losses, losses, group)


def _gathered(inputs: Tensor, rows: Tensor) -> Tensor:
    """`inputs[rows]`, which copies value by value where this copies whole rows."""
    return inputs.index_select(0, rows.flatten()).unflatten(0, rows.shape)


def uses_graphs(problem: Problem) -> bool:
    """An image network's step is long enough to hide its launches."""
    return problem.source.is_cuda and not problem.start.architecture.takes_images
