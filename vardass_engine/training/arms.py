"""How each arm draws its batches."""

from dataclasses import dataclass
from typing import Self

from torch import Tensor

from vardass_engine.sampling import BASELINE, SAMPLERS
from vardass_engine.sampling.base import Sampler
from vardass_engine.sampling.class_balanced import ClassBalanced
from vardass_engine.sampling.planning import make_sampler
from vardass_engine.sampling.uniform import Uniform
from vardass_engine.training.config import Config
from vardass_engine.training.controls import (
    CLASS_BALANCED,
    DOUBLED_BATCH,
    LARGE_DISCREPANCY,
    large_batch,
)


@dataclass(frozen=True, eq=False)
class Arm:
    samplers: list[Sampler]  # one a seed
    task_samplers: list[Sampler]  # empty where the task loss shares the discrepancy's source rows

    @classmethod
    def named(cls, name: str, config: Config, source_classes: list[Tensor], step: int = 0) -> Self:
        """`source_classes` has one tensor a seed. Each `step` gives other random streams."""
        k, seeds = config.batch_size, [seed + (step << 32) for seed in config.seed_values]

        def samplers(sampler: str, size: int) -> list[Sampler]:
            return [make_sampler(sampler, size, seed, config.method) for seed in seeds]

        if name == CLASS_BALANCED:
            pairs = zip(seeds, source_classes, strict=True)
            return cls([ClassBalanced(k, seed, classes) for seed, classes in pairs], [])
        if name == DOUBLED_BATCH:
            return cls(samplers(BASELINE, 2 * k), [])
        if name == LARGE_DISCREPANCY:
            return cls(samplers(BASELINE, large_batch(k)), samplers(BASELINE, k))
        return cls(samplers(name if name in SAMPLERS else BASELINE, k), [])

    @property
    def is_uniform(self) -> bool:
        return type(self.samplers[0]) is Uniform

    @property
    def shape(self) -> tuple[int, bool]:
        """Arms of one shape can take a step in one pass."""
        return self.samplers[0].k, bool(self.task_samplers)
