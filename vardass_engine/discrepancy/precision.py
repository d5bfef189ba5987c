"""Keeping a loss right where features are far from the origin, huge or tiny."""

import torch
from torch import Tensor

from vardass_engine.errors import InputError

SINGLE_SCALE = 1e5  # float32 holds the sixth power of values up to this, and of its inverse
SINGLE_OFFSET = 30  # times a domain's extent; squares of larger values drown its distances


def with_enough_digits(source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """The pair in float64 if it needs that. Only on the CPU, where looking stalls nothing."""
    if source.dtype == torch.float64 or not source.is_cpu:
        return source, target
    bounds = [(z.amin(-2), z.amax(-2)) for z in (source.detach(), target.detach())]
    size = max(max(-low.min().item(), high.max().item()) for low, high in bounds)
    extents = ((high - low).max().item() for low, high in bounds)
    drowned = any(0 < SINGLE_OFFSET * extent < size for extent in extents)
    if drowned or not 1 / SINGLE_SCALE < size < SINGLE_SCALE:
        return source.double(), target.double()
    return source, target


def checked_loss(value: Tensor, features: tuple[Tensor, Tensor], *shares: Tensor) -> Tensor:
    """NaN features give NaN, as in any torch loss, which is what a gradient scaler expects."""
    if not value.is_cpu or value.isfinite().all() or not all(z.isfinite().all() for z in features):
        return value
    if not all(weights.isfinite().all() for weights in shares):
        raise InputError("Each side's weights must be finite, and must not sum to zero.")
    raise out_of_range()


def out_of_range() -> InputError:
    return InputError("The features are too large or too small for this loss. Standardise them.")
