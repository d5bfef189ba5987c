"""One step's rows of both domains, and the losses that use their weights."""

from typing import Any

import torch
from torch import Tensor

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.errors import InputError, require_known
from vardass_engine.loop.embedding import one_row_each
from vardass_engine.loop.ranks import Ranks
from vardass_engine.loop.rows import Draw
from vardass_engine.sampling.base import SIDES
from vardass_engine.tensors import as_float


class Batch:
    """Under `torch.distributed` it holds this rank's part, and its losses are the whole batch's.

    Attributes:
        source, target: what a DataLoader over each dataset would give.
        step: the number of batches before this one.
    """

    def __init__(
        self,
        draw: Draw,
        collated: dict[str, Any],
        discrepancy: Discrepancy,
        width: int | None,
        ranks: Ranks,
    ) -> None:
        self.source, self.target, self.step = collated["source"], collated["target"], draw.step
        self._draw, self._discrepancy, self._width, self._ranks = draw, discrepancy, width, ranks
        # The sides whose weights matter and have not been asked for, of which the loader warns.
        self.unweighted = {side for side in SIDES if len(set(draw.weights[side])) > 1}

    def rows(self, side: str = "source") -> Tensor:
        """The rows' numbers in their dataset."""
        require_known("side", side, SIDES)
        return torch.tensor(self._draw.rows[side])

    def weights(self, side: str = "source") -> Tensor:
        """The rows' shares of their domain. They sum to 1 over all ranks together."""
        weights = self._all_weights(side)
        return weights[self._ranks.part(len(weights))]

    def task_loss(self, losses: Tensor, side: str = "source") -> Tensor:
        """`Σ_i w_i ℓ_i`: `(rows, ...) → ()`. Further dimensions, such as pixels, are averaged."""
        weights, rows = self._all_weights(side), len(self._draw.rows[side])
        if losses.shape[:1] != (rows,):
            raise InputError(
                f"The weights need a loss for each of the {rows} {side} rows, not shape "
                f'{tuple(losses.shape)}. Compute it with reduction="none".'
            )
        by_row = self._ranks.gather(as_float(losses).reshape(rows, -1).mean(1), len(weights))
        return (by_row * weights.to(by_row)).sum()

    def discrepancy(self, source: Tensor, target: Tensor) -> Tensor:
        """The weighted MMD or CORAL of the rows' features: `(rows, ...), (rows, ...) → ()`."""
        self.unweighted.discard("target")  # the source's weights are still owed to the task loss
        return self._discrepancy(
            self._all_features(source, "source"),
            self._all_features(target, "target"),
            *(torch.tensor(self._draw.weights[side]) for side in SIDES),
        )

    def _all_weights(self, side: str) -> Tensor:
        require_known("side", side, SIDES)
        self.unweighted.discard(side)
        return torch.tensor(self._draw.weights[side])

    def _all_features(self, features: Tensor, side: str) -> Tensor:
        features = one_row_each(features, len(self._draw.rows[side]))
        if self._width not in (None, features.shape[1]):
            raise InputError(
                f"These features are {features.shape[1]} wide, and the sampler planned on "
                f"{self._width}. Give it the part of the model that makes them, or an embed."
            )
        return self._ranks.gather(features, len(self._draw.weights[side]))
