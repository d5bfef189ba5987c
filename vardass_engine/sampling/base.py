"""The plan that every sampler makes, and the interface for making it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.randomness import stream
from vardass_engine.strata.partition import Strata

SIDES = ("source", "target")


@dataclass(frozen=True, eq=False)
class Plan:
    """The minibatches of the next steps. Each step's weights sum to 1."""

    indices: Tensor  # (steps, k) int64
    weights: Tensor  # (steps, k)
    strata: Strata | None = None  # where the sampler has them, column h draws from stratum h
    # True where rows are drawn uniformly, or independently within the strata. The error of any
    # other plan has no formula, and is measured on its batches.
    has_closed_form: bool = True

    @classmethod
    def unweighted(
        cls, rows: np.ndarray, device: torch.device, *, has_closed_form: bool = False
    ) -> Self:
        weights = torch.full(rows.shape, 1 / rows.shape[1], device=device)
        return cls(torch.from_numpy(rows).to(device), weights, None, has_closed_form)


class Sampler(ABC):
    """Plans one model's minibatches. A later call continues from the one before."""

    uses_features: ClassVar[bool] = True  # if not, training skips the embedding pass
    needs_pair: ClassVar[bool] = False  # whether it can only plan both domains together
    unbiased: ClassVar[bool] = True  # whether each row's expected weight in a batch is 1 / n

    def __init__(self, k: int, seed: int, method: str = "refined") -> None:
        self.k = k
        self.rng = {side: stream(seed, "batches", side) for side in SIDES}
        self.method = method
        self._carried: dict[str, np.ndarray] = {}  # side → what its next plan continues from

    @abstractmethod
    def plan(self, features: Tensor, discrepancy: Discrepancy, steps: int, side: str) -> Plan:
        """Plan the `(n, d)` features of one `side`, which has its own random stream."""

    def plan_pair(
        self, source: Tensor, target: Tensor, discrepancy: Discrepancy, steps: int
    ) -> tuple[Plan, Plan]:
        return (
            self.plan(source, discrepancy, steps, "source"),
            self.plan(target, discrepancy, steps, "target"),
        )

    def state(self) -> dict[str, np.ndarray]:
        """Everything that one plan hands to the next, as plain arrays."""
        streams = json.dumps({side: rng.bit_generator.state for side, rng in self.rng.items()})
        carried = {side: values.copy() for side, values in self._carried.items()}
        return {"streams": np.array(bytearray(streams.encode())), **carried}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Continue from the `state` of a sampler with the same settings, on any device."""
        for side, saved in json.loads(state["streams"].tobytes()).items():
            self.rng[side].bit_generator.state = saved
        self._carried = {side: state[side].copy() for side in self.rng if side in state}
