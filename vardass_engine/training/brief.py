"""A second of ordinary training, to diagnose noise where the loss acts: on learned features."""

from dataclasses import dataclass, replace
from typing import Any

from torch import Tensor

from vardass_engine.data.domain import Dataset
from vardass_engine.data.split import split_rows
from vardass_engine.errors import InputError
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.sampling import BASELINE
from vardass_engine.training.config import configure
from vardass_engine.training.model import Model
from vardass_engine.training.problem import make_problem
from vardass_engine.training.requirements import target_to_adapt_to
from vardass_engine.training.trainer import Trainer

STEPS = 400
SNAPSHOT_EVERY = 5
SNAPSHOT_ROWS = 1000  # a domain


@dataclass(frozen=True, eq=False)
class BriefTraining:
    model: Model
    snapshots: dict[
        int, tuple[Tensor, Tensor]
    ]  # step → features of the same source and target rows


def train_briefly(dataset: Dataset, **settings: Any) -> BriefTraining:
    """One MLP with uniform batches: training with strata tightens them, and so flatters them."""
    config = replace(configure(**settings), samplers=(BASELINE,), seeds=1, steps=STEPS)
    split = split_rows(target_to_adapt_to(dataset).features, 0, config.first_seed)
    trainer = Trainer(make_problem(dataset, split, config), config)
    problem, models, rng = trainer.problem, config.models_of(BASELINE), stream(0, "snapshots")
    source, target = (
        inputs[sample_rows(len(inputs), SNAPSHOT_ROWS, rng)]
        for inputs in (problem.source, problem.target)
    )
    snapshots = {
        step: (trainer.stack.embed(source, models)[0], trainer.stack.embed(target, models)[0])
        for step in trainer.run()
        if step % SNAPSHOT_EVERY == 0
    }
    for divergence in trainer.health.divergences():
        raise InputError(f"Training diverged. Most likely {divergence.cause}.")
    return BriefTraining(problem.trained(trainer.stack, models.start), snapshots)
