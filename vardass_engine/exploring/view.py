"""A dataset's rows in one feature space: its prepared inputs, or a model's bottleneck."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from vardass_engine.data.domain import Dataset
from vardass_engine.data.preparation import Preparation
from vardass_engine.discrepancy import Discrepancy
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.storage import fingerprint
from vardass_engine.training.model import Model
from vardass_engine.variance.domains import Domains

MAP_ROWS = 7000  # past this a browser no longer answers a click at once


@dataclass(frozen=True, eq=False)
class View:
    """Rows are numbered through both domains: the source's, and then the target's."""

    key: str  # names the content, for caches
    features: np.ndarray  # (rows, d) float32
    spans: dict[str, slice]  # side → its rows
    predictions: np.ndarray | None = None  # (rows,) class names, in a model's view

    @property
    def sides(self) -> dict[str, torch.Tensor]:
        return {side: torch.from_numpy(self.features[span]) for side, span in self.spans.items()}

    @property
    def pair(self) -> tuple[torch.Tensor, torch.Tensor | None]:
        return self.sides["source"], self.sides.get("target")

    def fitted(self, discrepancy: Discrepancy) -> Discrepancy:
        if discrepancy.is_frozen:
            return discrepancy
        return Domains.of(*self.pair, discrepancy).discrepancy

    @cached_property
    def drawn(self) -> np.ndarray:
        """The rows on the map: all, or a uniform sample of each domain that spares a small one."""
        sizes = [span.stop - span.start for span in self.spans.values()]
        limit = max(MAP_ROWS // len(sizes), MAP_ROWS - sum(sizes) + max(sizes))
        return np.concatenate(
            [
                span.start + sample_rows(size, limit, stream(0, "map", side))
                for size, (side, span) in zip(sizes, self.spans.items(), strict=True)
            ]
        )


def input_view(
    dataset: Dataset, data_hash: str = "", standardise: str = "pooled", row_norm: str = "none"
) -> View:
    raw = {side: domain.features for side, domain in dataset.domains.items()}
    preparation = Preparation.fit(raw, standardise, row_norm)
    features = np.empty((sum(map(len, raw.values())), raw["source"].shape[1]), np.float32)
    spans = _spans(dataset)
    for side, rows in raw.items():
        preparation.apply(rows, side, out=features[spans[side]])
    return View(fingerprint(data_hash, standardise, row_norm), features, spans)


def model_view(dataset: Dataset, model: Model, data_hash: str = "", device: str = "auto") -> View:
    model = model.for_dataset(dataset)
    outputs = [model.apply(domain, side, device) for side, domain in dataset.domains.items()]
    features, probabilities = (np.concatenate(parts) for parts in zip(*outputs, strict=True))
    predictions = np.array(model.class_names)[probabilities.argmax(1)]
    return View(fingerprint(data_hash, features), features, _spans(dataset), predictions)


def _spans(dataset: Dataset) -> dict[str, slice]:
    spans, start = {}, 0
    for side, domain in dataset.domains.items():
        spans[side] = slice(start, start := start + len(domain))
    return spans
