"""Every setting of a comparison. The CLI's flags and the app's help are made from it."""

import math
from dataclasses import dataclass
from typing import Any

from vardass_engine.data.preparation import ROW_NORMS, STANDARDISATIONS
from vardass_engine.errors import InputError, require_count
from vardass_engine.models.architecture import MLP, SMALL_CNN
from vardass_engine.sampling import BASELINE, SAMPLERS, STRATIFIED
from vardass_engine.settings import check_settings, setting
from vardass_engine.strata import METHODS
from vardass_engine.training.controls import CONTROLS, SOURCE_ONLY

BACKBONE = "backbone"
VERDICT_SEEDS = 5
EMBED_ROWS, IMAGE_EMBED_ROWS = 8192, 1024

# The losses differ in scale, so each has its own weight.
LAMBDAS = {"coral": 2.0, "mmd": 1.0}
NETWORK_DEFAULTS: dict[str, dict[str, Any]] = {
    MLP: {},
    SMALL_CNN: {"steps": 400, "rebuild_every": 100, "seeds": 5, "learning_rate": 2e-3},
    BACKBONE: {"steps": 500, "rebuild_every": 100, "seeds": 5, "learning_rate": 1e-3},
}
# The full fine-tune would take a CPU hours.
CPU_BACKBONE_DEFAULTS = {"steps": 60, "rebuild_every": 30, "seeds": 1, "input_size": 64}


@dataclass(frozen=True)
class Config:
    """The objective is `task loss + λ · discrepancy`, with λ ramped up over the first quarter.

    Make one with `configure`: the defaults here are those of an MLP with CORAL.
    """

    discrepancy: str = setting("coral", "The loss that pulls the domains together.", LAMBDAS)
    samplers: tuple[str, ...] = setting(
        (BASELINE, STRATIFIED), "The arms that are trained beside source-only.", SAMPLERS
    )
    controls: tuple[str, ...] = setting(
        (), "More arms, which show whether minibatch noise is the problem at all.", CONTROLS
    )
    lambda_: float = setting(LAMBDAS["coral"], "Weight of the discrepancy in the objective.")
    batch_size: int = setting(16, "Rows a domain in each batch, and so the strata, k.", least=1)
    steps: int = setting(1500, "Optimiser steps for each model.", least=1)
    rebuild_every: int = setting(50, "Steps between rebuilds of the strata, T.", least=1)
    seeds: int = setting(
        8, f"Models trained for each arm. A verdict needs at least {VERDICT_SEEDS}.", least=1
    )
    first_seed: int = setting(0, "Seeds count up from it, and it picks the held-out rows.", least=0)
    method: str = setting("refined", "How strata are built.", METHODS)
    network: str = setting(
        MLP,
        "An MLP on the features, a small CNN on the images, or their backbone fine-tuned.",
        NETWORK_DEFAULTS,
    )
    input_size: int | None = setting(
        None, "Side in pixels at which images enter a CNN or a backbone.", least=4
    )
    hidden: int = setting(128, "Width of the hidden layer.", least=1)
    bottleneck: int = setting(32, "Width of the features that the discrepancy acts on.", least=3)
    learning_rate: float = setting(5e-3, "Adam's step size.")
    backbone_learning_rate: float = setting(5e-5, "Adam's step size in a pretrained backbone.")
    holdout: float = setting(
        0.3, "Share of the target kept out of training for scoring. With 0, all rows do both."
    )
    standardise: str = setting(
        "pooled",
        "Give columns zero mean and unit variance, over both domains or within each.",
        STANDARDISATIONS,
    )
    row_norm: str = setting("none", "First divide each row by its sum or its length.", ROW_NORMS)
    device: str = setting("auto", "cpu, cuda or cuda:N. auto takes CUDA where there is one.")
    embed_rows: int | None = setting(
        None,
        "The most rows a domain that a rebuild embeds, other ones each time. By default as many as "
        f"T steps train on, and at least {EMBED_ROWS:,} ({IMAGE_EMBED_ROWS:,} with images).",
        least=2,
    )

    def __post_init__(self) -> None:
        for field in ("samplers", "controls"):
            given = getattr(self, field)
            named = dict.fromkeys([given] if isinstance(given, str) else given)
            object.__setattr__(self, field, tuple(name for name in named if name != SOURCE_ONLY))
        check_settings(self)
        if not self.samplers:
            raise InputError(f"Name at least one sampler: {', '.join(SAMPLERS)}.")
        if self.embed_rows is not None:
            require_count("Embed rows", self.embed_rows, least=self.batch_size)
        if not 0 <= self.lambda_ < math.inf:
            raise InputError(f"Lambda must be zero or more, not {self.lambda_}.")
        for rate in (self.learning_rate, self.backbone_learning_rate):
            if not 0 < rate < math.inf:
                raise InputError(f"A learning rate must be above zero, not {rate}.")
        if not 0 <= self.holdout < 1:
            raise InputError(f"Holdout must be at least 0 and below 1, not {self.holdout}.")

    @property
    def arms(self) -> tuple[str, ...]:
        return (SOURCE_ONLY, *self.samplers, *self.controls)

    @property
    def seed_values(self) -> range:
        return range(self.first_seed, self.first_seed + self.seeds)

    @property
    def candidate(self) -> str:
        """The arm that the verdict is about, on whose features every variance is measured."""
        return next((name for name in self.samplers if name != BASELINE), BASELINE)

    @property
    def baseline(self) -> str:
        """The arm that the candidate is judged against."""
        return BASELINE if BASELINE in self.samplers and len(self.samplers) > 1 else SOURCE_ONLY

    @property
    def rows_per_rebuild(self) -> int:
        least = EMBED_ROWS if self.network == MLP else IMAGE_EMBED_ROWS
        return self.embed_rows or max(self.rebuild_every * self.batch_size, least)

    @property
    def scored_rows(self) -> str:
        return "held-out target rows" if self.holdout else "the target rows used in training"

    def ramp(self, step: int) -> float:
        """The share of λ that is in force."""
        return min(4 * step / self.steps, 1)

    def models_of(self, arm: str) -> slice:
        """An arm's place among all models, which are ordered by arm and then by seed."""
        start = self.arms.index(arm) * self.seeds
        return slice(start, start + self.seeds)


def configure(**settings: Any) -> Config:
    """A Config in which whatever is not given suits the chosen loss, network and device."""
    chosen = Config(**settings)
    defaults = {"lambda_": LAMBDAS[chosen.discrepancy], **NETWORK_DEFAULTS[chosen.network]}
    if chosen.network == BACKBONE:
        from vardass_engine.tensors import resolve_device

        if resolve_device(chosen.device).type == "cpu":
            defaults |= CPU_BACKBONE_DEFAULTS
    return Config(**defaults | settings)
