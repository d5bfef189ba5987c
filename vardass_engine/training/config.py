"""Every setting of a comparison. The CLI's flags and the app's help are made from it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from vardass_engine.data.preparation import ROW_NORMS, STANDARDISATIONS
from vardass_engine.errors import InputError, require_count, require_known
from vardass_engine.sampling import SAMPLERS
from vardass_engine.strata import METHODS

SOURCE_ONLY = "source-only"
BASELINE = "uniform"

# The losses differ in scale, so each has its own default weight.
DEFAULT_LAMBDAS = {"coral": 5.0, "mmd": 0.5}


def _setting(default: Any, help: str, choices: Iterable[str] = (), least: int | None = None) -> Any:
    return field(
        default=default, metadata={"help": help, "choices": tuple(choices), "least": least}
    )


@dataclass(frozen=True)
class Config:
    """The objective is `task loss + λ · discrepancy`, with λ ramped up over the first quarter."""

    discrepancy: str = _setting(
        "coral", "The loss that pulls the domains together.", DEFAULT_LAMBDAS
    )
    samplers: tuple[str, ...] = _setting(
        (BASELINE, "stratified"), "The arms that are trained beside source-only.", SAMPLERS
    )
    lambda_: float | None = _setting(None, "Weight of the discrepancy. Each loss has a default.")
    batch_size: int = _setting(16, "Rows a domain in each batch, and so the strata, k.", least=1)
    steps: int = _setting(600, "Optimiser steps for each model.", least=1)
    rebuild_every: int = _setting(50, "Steps between rebuilds of the strata, T.", least=1)
    seeds: int = _setting(8, "Models trained for each arm. A verdict needs at least 5.", least=1)
    first_seed: int = _setting(
        0, "Seeds count up from it, and it picks the held-out rows.", least=0
    )
    method: str = _setting("refined", "How strata are built.", METHODS)
    learning_rate: float = _setting(2e-3, "Adam's step size.")
    hidden: int = _setting(128, "Width of the hidden layer.", least=1)
    bottleneck: int = _setting(32, "Width of the features that the discrepancy acts on.", least=3)
    holdout: float = _setting(
        0.3,
        "Share of the target kept out of training for scoring. With 0, training rows are scored.",
    )
    standardise: str = _setting(
        "pooled",
        "Give columns zero mean and unit variance over both domains or each.",
        STANDARDISATIONS,
    )
    row_norm: str = _setting("none", "First divide each row by its sum or its length.", ROW_NORMS)
    device: str = _setting("auto", "cpu, cuda or cuda:N. auto takes CUDA where there is one.")

    def __post_init__(self) -> None:
        named = [self.samplers] if isinstance(self.samplers, str) else self.samplers
        samplers = tuple(name for name in dict.fromkeys(named) if name != SOURCE_ONLY)
        object.__setattr__(self, "samplers", samplers)
        for setting in fields(self):
            name, value = setting.name.replace("_", " ").strip(), getattr(self, setting.name)
            if setting.metadata["least"] is not None:
                require_count(name.capitalize(), value, setting.metadata["least"])
            if choices := setting.metadata["choices"]:
                for chosen in value if isinstance(value, tuple) else [value]:
                    require_known(name.removesuffix("s"), chosen, choices)
        if not samplers:
            raise InputError(f"Name at least one sampler: {', '.join(SAMPLERS)}.")
        if not 0 <= self.weight < math.inf:
            raise InputError(f"Lambda must be zero or more, not {self.weight}.")
        if not 0 < self.learning_rate < math.inf:
            raise InputError(f"The learning rate must be above zero, not {self.learning_rate}.")
        if not 0 <= self.holdout < 1:
            raise InputError(f"Holdout must be at least 0 and below 1, not {self.holdout}.")

    @property
    def weight(self) -> float:
        """The λ in force."""
        return DEFAULT_LAMBDAS[self.discrepancy] if self.lambda_ is None else self.lambda_

    @property
    def arms(self) -> tuple[str, ...]:
        return (SOURCE_ONLY, *self.samplers)

    @property
    def seed_values(self) -> range:
        return range(self.first_seed, self.first_seed + self.seeds)

    @property
    def candidate(self) -> str:
        """The arm that the verdict is about, on whose features every variance is measured."""
        return next((name for name in self.samplers if name != BASELINE), BASELINE)

    def models_of(self, arm: str) -> slice:
        """An arm's place among all models, which are ordered by arm and then by seed."""
        start = self.arms.index(arm) * self.seeds
        return slice(start, start + self.seeds)
