"""Features from a frozen backbone. They depend on the image and the Embedding, and nothing else."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from importlib.metadata import version

import numpy as np
import torch

from vardass_engine import cache
from vardass_engine.data.domain import Embedding
from vardass_engine.data.files.paths import as_paths
from vardass_engine.data.images.collection import ImageFile
from vardass_engine.data.images.decoding import VERSION, Advance, in_batches, picture
from vardass_engine.data.images.freezing import freeze
from vardass_engine.data.images.options import ImageOptions
from vardass_engine.errors import InputError
from vardass_engine.models.encoders import Encoder, backbone, evaluation_crop, native_side
from vardass_engine.models.weights import store_backbone_weights, stored_backbone_weights
from vardass_engine.storage import fingerprint
from vardass_engine.tensors import resolve_device

# Pixels a batch: on a CPU, few enough for the activations to stay in its cache.
_BATCH_PIXELS = {"cpu": 8 * 224**2, "cuda": 128 * 224**2}


def describe(options: ImageOptions) -> Embedding:
    side, weights = native_side(options.backbone), options.backbone_weights
    key = store_backbone_weights(as_paths(weights)[0]) if weights else None
    return Embedding(options.backbone, options.image_size or side, key)


class Embedder:
    """Builds its network only when the cache lacks some features."""

    def __init__(self, embedding: Embedding, device: str) -> None:
        self.embedding, self.device = embedding, resolve_device(device)

    def features(
        self, images: Sequence[ImageFile], digests: list[str], advance: Advance
    ) -> np.ndarray:
        # A release of timm may change a name's default weights, and a GPU uses mixed precision.
        settings = (VERSION, asdict(self.embedding), version("timm"), self.device.type)
        key = fingerprint(settings, digests)
        if (features := cache.load("embeddings", key)) is None:
            cache.store("embeddings", key, features := self._compute(images, advance))
        else:
            advance(len(images))
        return features

    @cached_property
    def _encoder(self) -> Encoder:
        weights = stored_backbone_weights(self.embedding.weights)
        encoder = backbone(self.embedding.backbone, self.embedding.image_size, weights)
        return freeze(encoder, self.device)

    def _compute(self, images: Sequence[ImageFile], advance: Advance) -> np.ndarray:
        name, side = self.embedding.backbone, self.embedding.image_size
        advance(0)
        encoder, crop = self._encoder, evaluation_crop(name, side)
        size = min(max(_BATCH_PIXELS[self.device.type] // side**2, 1), 512)
        batches = in_batches(images, lambda content: crop(picture(content, side)), size, advance)
        with torch.inference_mode():
            features = torch.cat([encoder(torch.stack(b).to(self.device)).cpu() for b in batches])
        if not features.isfinite().all():
            raise InputError(f"With these weights, {name} gives NaN or infinite features.")
        return features.numpy()
