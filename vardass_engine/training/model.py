"""One trained network, with all that it needs to be applied to new rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from vardass_engine.data.domain import Dataset, Domain, Embedding
from vardass_engine.data.files.matching import match_features
from vardass_engine.data.preparation import Preparation
from vardass_engine.errors import InputError
from vardass_engine.models.architecture import Architecture
from vardass_engine.models.image_stack import make_stack
from vardass_engine.models.stack import ALL, Stack
from vardass_engine.models.weights import Weights
from vardass_engine.tensors import resolve_device
from vardass_engine.training.config import BACKBONE

BLOCK_VALUES = 2**23


@dataclass(frozen=True, eq=False)
class Model:
    architecture: Architecture
    weights: Weights
    classes: tuple[str, ...] | None = None  # None for a bare state dict, which names none
    feature_names: tuple[str, ...] | None = None
    preparation: Preparation | None = None  # None where inputs enter as they are
    embedding: Embedding | None = None  # how its features came from images, if they did

    def for_dataset(self, dataset: Dataset) -> Self:
        """The model, checked against the data. A bare one takes the source's class names."""
        mismatch = self.embedding and dataset.embedding not in (None, self.embedding)
        if mismatch and not self.architecture.takes_images:
            raise InputError(
                f"The model takes features from {_origin(self.embedding)}, and these are from "
                f"{_origin(dataset.embedding)}. Load the images with the model's backbone."
            )
        for domain in dataset.domains.values():
            self._raw_inputs(domain)
        if self.classes is None and len(dataset.source.classes) == self.architecture.classes:
            return replace(self, classes=tuple(dataset.source.classes))
        return self

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.classes or tuple(map(str, range(self.architecture.classes)))

    @property
    def settings(self) -> dict[str, Any]:
        """What it fixes of a Config when training continues from it."""
        shape, preparation = self.architecture, self.preparation
        return {
            "network": BACKBONE if shape.has_backbone else shape.encoder,
            "input_size": shape.inputs if shape.takes_images else None,
            "hidden": shape.hidden,
            "bottleneck": shape.bottleneck,
            "standardise": preparation.standardise if preparation else "none",
            "row_norm": preparation.row_norm if preparation else "none",
        }

    def inputs(self, domain: Domain, side: str, rows: np.ndarray | slice = ALL) -> Tensor:
        """What the network takes: the images, or the features matched by name and prepared."""
        count, start = len(np.arange(len(domain))[rows]), 0
        for block in self._input_blocks(domain, side, rows):
            if start == 0:
                whole = block.new_empty(count, *block.shape[1:])
            whole[start : start + len(block)] = block
            start += len(block)
        return whole

    def network(self, device: str = "auto") -> Stack:
        stack = make_stack(self.architecture, [0])
        stack.load_weights(self.weights)
        return stack.to(resolve_device(device))

    @torch.no_grad()
    def apply(
        self, domain: Domain, side: str = "target", device: str = "auto"
    ) -> tuple[np.ndarray, np.ndarray]:
        """Bottleneck features `(n, bottleneck)` and class probabilities `(n, classes)`."""
        network, place = self.network(device), resolve_device(device)
        features = torch.cat(
            [network.embed(block.to(place)) for block in self._input_blocks(domain, side)], 1
        )
        probabilities = network.classifier(features, ALL).softmax(-1)
        return features[0].cpu().numpy(), probabilities[0].cpu().numpy()

    def _input_blocks(
        self, domain: Domain, side: str, rows: np.ndarray | slice = ALL
    ) -> Iterator[Tensor]:
        """A few rows at a time, so that a large domain is never copied whole on the way."""
        values, chosen = self._raw_inputs(domain), np.arange(len(domain))[rows]
        for part in np.array_split(chosen, 1 + len(chosen) * values[0].size // BLOCK_VALUES):
            block = values[part]
            if not self.architecture.takes_images:
                unchanged = {"source": block, side: block}
                block = (self.preparation or Preparation.fit(unchanged, "none")).apply(block, side)
            yield torch.from_numpy(block)

    def _raw_inputs(self, domain: Domain) -> np.ndarray:
        if not self.architecture.takes_images:
            return match_features(domain, self.feature_names, self.architecture.inputs).features
        if domain.images is None:
            raise InputError(f"This network takes images, and {domain.name} has only features.")
        return domain.images


def _origin(embedding: Embedding | None) -> str:
    assert embedding is not None
    weights = f" with the local weights {embedding.weights}" if embedding.weights else ""
    return f"{embedding.backbone} at {embedding.image_size} pixels{weights}"
