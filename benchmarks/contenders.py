"""Our arms and skada's methods, with the same rows, network, starting weights and steps."""

from collections import OrderedDict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from skada.deep import DAN, DeepCoral, SourceOnly
from skorch.callbacks import Callback
from torch import nn

from benchmarks.tasks import load_task
from vardass_engine.data.split import split_rows
from vardass_engine.models.stack import Stack
from vardass_engine.storage import cached_array, fingerprint
from vardass_engine.training.config import Config
from vardass_engine.training.problem import Problem, make_problem
from vardass_engine.training.requirements import target_to_adapt_to
from vardass_engine.training.scoring import Scorer
from vardass_engine.training.trainer import Trainer

SKADA = "skada"
_SKADA_METHODS = {"coral": DeepCoral, "mmd": DAN}


@dataclass(frozen=True, eq=False)
class Marks:
    correct: np.ndarray  # (seeds, held-out rows)
    groups: np.ndarray  # (held-out rows,), equal for duplicates

    @property
    def accuracy(self) -> float:
        return 100 * float(self.correct.mean())


@dataclass(frozen=True)
class Bench:
    data: Path
    cache: Path  # of predictions, so that an interrupted benchmark carries on

    def marks(self, task: str, contender: str, config: Config) -> Marks:
        """`contender` is SKADA or the name of an arm."""
        dataset = load_task(task, self.data)
        target = target_to_adapt_to(dataset)
        split = split_rows(target.features, config.holdout, config.first_seed)

        def train() -> np.ndarray:
            problem = make_problem(dataset, split, config)
            if contender == SKADA:
                return np.stack([skada(problem, config, seed) for seed in range(config.seeds)])
            return trained(problem, config, contender).predictions()

        file = self.cache / f"{fingerprint(task, contender, asdict(config))}.npy"
        scorer = Scorer(target, split, dataset.source.classes)
        return Marks(scorer.correct(cached_array(file, train)), scorer.groups)


def trained(problem: Problem, config: Config, *chosen: str) -> Trainer:
    """Only the `chosen` arms, where a comparison would add source-only."""

    class Chosen(Config):
        arms = chosen

    trainer = Trainer(problem, Chosen(**asdict(config)))
    for _ in trainer.run():
        pass
    return trainer


class _Network(nn.Sequential):
    def forward(self, x: torch.Tensor, sample_weight: None = None) -> torch.Tensor:
        return super().forward(x)


class _Schedule(Callback):
    """Our ramp of λ, and our number of steps, where skorch would count epochs."""

    def __init__(self, config: Config) -> None:
        self.config, self.step = config, 0

    def on_batch_begin(self, net: Any, **_: Any) -> None:
        if self.step == self.config.steps:
            raise KeyboardInterrupt  # how a skorch callback ends a fit
        net.criterion_.reg = self.config.lambda_ * self.config.ramp(self.step)
        self.step += 1


def plain_network(problem: Problem, config: Config, place: int) -> nn.Sequential:
    """Our MLP in ordinary layers, with the starting weights of one seed."""
    shape = problem.start.architecture
    layers = OrderedDict(
        hidden=nn.Linear(shape.inputs, shape.hidden),
        relu=nn.ReLU(),
        bottleneck=nn.Linear(shape.hidden, shape.bottleneck),
        norm=nn.LayerNorm(shape.bottleneck, elementwise_affine=False),
        classifier=nn.Linear(shape.bottleneck, shape.classes),
    )
    network = _Network(layers)
    network.load_state_dict(Stack(shape, [config.seed_values[place]]).weights_of(0))
    return network


def skada(problem: Problem, config: Config, place: int, *, adapt: bool = True) -> np.ndarray:
    """One model's class number for each test row."""
    network, schedule = plain_network(problem, config, place), _Schedule(config)
    method = (_SKADA_METHODS[config.discrepancy] if adapt else SourceOnly)(
        network,
        "norm",
        optimizer=torch.optim.Adam,
        optimizer__fused=True,
        lr=config.learning_rate,
        batch_size=config.batch_size,
        max_epochs=config.steps + 1,
        train_split=None,
        callbacks=[schedule],
        verbose=0,
        device=problem.source.device,
    )
    source, target = problem.source.cpu().numpy(), problem.target.cpu().numpy()
    torch.manual_seed(config.seed_values[place])  # skada's loader draws from the global generator
    method.fit(
        np.concatenate([source, target]),
        np.concatenate([problem.source_classes.cpu().numpy(), np.full(len(target), -1)]),
        sample_domain=np.repeat([1, -2], [len(source), len(target)]),
    )
    if schedule.step < config.steps:  # skorch swallowed a real Ctrl-C
        raise KeyboardInterrupt
    with torch.no_grad():
        return network(problem.test).argmax(1).cpu().numpy()
