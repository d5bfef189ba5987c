"""Checking the architecture that a model file claims against its tensors, before it is built."""

from collections.abc import Mapping
from contextlib import suppress

import torch
from torch import Tensor

from vardass_engine import limits
from vardass_engine.models.architecture import Architecture
from vardass_engine.models.encoders import native_side
from vardass_engine.models.stack import LAYERS

_WIDEST_ENCODER = 4096


def require_borne_out(claimed: Architecture, weights: Mapping[str, Tensor]) -> None:
    """Raises ValueError if the network would be larger than the file's own tensors."""
    limits.require_at_most("The model", claimed.classes, limits.CLASSES, "classes")
    width = weights["hidden.weight"].shape[-1] if claimed.takes_images else claimed.inputs
    sizes = (width, claimed.hidden, claimed.bottleneck, claimed.classes)
    shapes = [weights[f"{layer}.weight"].shape for layer in LAYERS]
    if min(*sizes, claimed.inputs) < 1 or shapes != list(zip(sizes[1:], sizes, strict=False)):
        raise ValueError("the layers do not fit the architecture")
    if claimed.takes_images:
        limits.require_at_most("The model", claimed.inputs, limits.IMAGE_SIDE, "pixels a side")
        limits.require_memory("The model", 8 * claimed.hidden * _WIDEST_ENCODER)
    held = sum(values.numel() for values in weights.values())
    # Twice, because a transformer for smaller images has fewer positions.
    if claimed.has_backbone and _parameters(claimed.encoder) > 2 * held:
        raise ValueError("the backbone's tensors are missing")


def _parameters(backbone: str) -> int:
    import timm

    native_side(backbone)  # refuses any name that timm has not registered
    with suppress(RuntimeError), torch.device("meta"):
        return sum(own.numel() for own in timm.create_model(backbone, num_classes=0).parameters())
    return 0  # this one reads values as it is built, and meta tensors have none
