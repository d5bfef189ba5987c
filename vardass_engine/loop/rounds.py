"""A rebuild: from the model as it is now to the batches of the next `T` steps."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.discrepancy.base import REFIT_ROWS, as_pair
from vardass_engine.loop.embedding import Embedder
from vardass_engine.loop.isolation import training_batch_norms
from vardass_engine.loop.ranks import Ranks
from vardass_engine.randomness import stream
from vardass_engine.sampling.base import SIDES, Plan, Sampler
from vardass_engine.tensors import as_features


@dataclass(frozen=True, eq=False)
class Round:
    """Both sides' plans, as CPU tensors, which is all that a checkpoint needs."""

    indices: dict[str, Tensor]  # side → (T, k) row numbers in the user's dataset
    weights: dict[str, Tensor]  # side → (T, k)
    sample: dict[str, Tensor]  # side → a few rows' features; empty if nothing was embedded

    @classmethod
    def load(cls, saved: dict[str, dict[str, Tensor]]) -> Self:
        """From its `asdict`, which `torch.load` may have mapped to a GPU."""
        return cls(**{name: {s: own[s].cpu() for s in own} for name, own in saved.items()})

    @property
    def width(self) -> int | None:
        return self.sample["source"].shape[1] if self.sample else None

    def fit(self, discrepancy: Discrepancy) -> Discrepancy:
        return _fit(discrepancy, self.sample)


def plan_round(
    sampler: Sampler,
    embedder: Embedder,
    discrepancy: Discrepancy,
    steps: int,
    embed_rows: int,
    ranks: Ranks,
    number: int,
    seed: int,
) -> Round:
    """Plan round `number` on a uniform sample of at most `embed_rows` rows a side.

    A batch is unbiased for the sample and the sample for its domain, so the batch is too.
    """
    limit = embed_rows if sampler.uses_features else max(steps * sampler.k, REFIT_ROWS)
    rows = {
        side: _next_rows(len(own), limit, number, seed, side)
        for side, own in embedder.datasets.items()
    }
    features = {}
    if sampler.uses_features or not discrepancy.is_frozen:
        needed = limit if sampler.uses_features else REFIT_ROWS
        embedded = embedder(
            {side: own[:needed] for side, own in rows.items()}, ranks, seed + number * ranks.count
        )
        # Checked on every rank, so that a diverged model stops them all.
        features = dict(zip(SIDES, as_pair(*map(as_features, embedded.values())), strict=True))
    sample = {side: own[:REFIT_ROWS].to("cpu", copy=True) for side, own in features.items()}
    if not sampler.uses_features:
        features = {side: torch.zeros(len(own), 1) for side, own in rows.items()}

    plans = _shared_plans(sampler, features, _fit(discrepancy, sample), steps, ranks)
    indices = {side: torch.from_numpy(rows[side])[plan.indices] for side, plan in plans.items()}
    weights = {side: plan.weights for side, plan in plans.items()}
    if training_batch_norms(embedder.model) and any(w.min() < w.max() for w in weights.values()):
        warnings.warn(
            "Batch norm ignores the rows' weights, so its statistics lean towards small strata. "
            "Keep those layers in eval mode, or use layer or group norm.",
            stacklevel=1,
        )
    return Round(indices, weights, sample)


def _next_rows(rows: int, limit: int, number: int, seed: int, side: str) -> np.ndarray:
    """Rounds take turns through shuffled epochs, so batch norm never sees a block of one class."""
    epoch, turn = divmod(number, max(rows // limit, 1))
    order = stream(seed, "embedded", side, str(epoch)).permutation(rows)
    return order[turn * limit : (turn + 1) * limit]


def _fit(discrepancy: Discrepancy, sample: dict[str, Tensor]) -> Discrepancy:
    """A bandwidth from each batch would be noisy and would ignore the weights."""
    if discrepancy.is_frozen:
        return discrepancy
    return discrepancy.fit(sample["source"], sample["target"])


def _shared_plans(
    sampler: Sampler, features: dict[str, Tensor], fitted: Discrepancy, steps: int, ranks: Ranks
) -> dict[str, Plan]:
    """The first rank plans for all, since rounding could lead two machines to different strata."""
    if ranks.own == 0:
        with torch.autocast(features["source"].device.type, enabled=False):
            plans = [*sampler.plan_pair(features["source"], features["target"], fitted, steps)]
    else:
        blanks = (torch.zeros(steps, min(sampler.k, len(features[side]))) for side in SIDES)
        plans = [Plan(blank, blank) for blank in blanks]
    typed = [(own.indices.cpu().long(), own.weights.cpu().float()) for own in plans]
    shared = [Plan(ranks.from_first(rows), ranks.from_first(weights)) for rows, weights in typed]
    return dict(zip(SIDES, shared, strict=True))
