"""The boundary where a caller's arrays become tensors on a device."""

from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from vardass_engine.errors import InputError

Array: TypeAlias = Tensor | np.ndarray


def as_float(values: Array) -> Tensor:
    """A float64 tensor from float64, else float32: kernels underflow in half precision."""
    if not isinstance(values, Tensor):
        values = torch.from_numpy(np.require(values, requirements=["C", "W"]))
    return values if values.dtype == torch.float64 else values.float()


def as_features(values: Array) -> Tensor:
    """A checked `(n, d)` matrix, cut off from autograd."""
    features = as_float(values).detach()
    if features.ndim != 2 or 0 in features.shape:
        raise InputError(
            f"Features must be a matrix of rows × features, not shape {tuple(features.shape)}."
        )
    if not torch.stack(features.aminmax()).isfinite().all():
        raise InputError("The features hold NaN or infinite values.")
    return features


def devices() -> dict[str, str]:
    """Each device of this machine, and what to call it."""
    cards = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    return {"cpu": "CPU", **{f"cuda:{card}": torch.cuda.get_device_name(card) for card in cards}}


def resolve_device(name: str) -> torch.device:
    """`auto` is CUDA where there is one, and the CPU elsewhere."""
    usable = [*devices(), *["cuda"] * torch.cuda.is_available()]
    if name == "auto":
        name = "cuda" if "cuda" in usable else "cpu"
    if name not in usable:
        raise InputError(f"Device {name!r} is not available. Choose from: {', '.join(usable)}.")
    return torch.device(name)
