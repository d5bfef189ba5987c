"""Scaling of features: measured on training rows, saved with the model, applied to any rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from vardass_engine.errors import InputError, require_known

STANDARDISATIONS = ("pooled", "per-domain", "none")
ROW_NORMS = ("none", "sum", "length")
BLOCK_VALUES = 2**20  # the work is in float64, a block at a time, to spare memory


@dataclass(frozen=True, eq=False)
class Preparation:
    """`(row / its norm − shift) · factor`, with a shift and a factor for each side."""

    standardise: str
    row_norm: str
    shifts: dict[str, np.ndarray]  # side → (d,) float64
    factors: dict[str, np.ndarray]

    @classmethod
    def fit(
        cls, sides: Mapping[str, np.ndarray], standardise: str = "pooled", row_norm: str = "none"
    ) -> Self:
        """Measure the `(n, d)` features of "source" and, if there is one, "target"."""
        require_known("standardisation", standardise, STANDARDISATIONS)
        require_known("row norm", row_norm, ROW_NORMS)
        if standardise == "per-domain":
            scalings = {side: _scaling([rows], row_norm) for side, rows in sides.items()}
        elif standardise == "pooled":
            scalings = dict.fromkeys(sides, _scaling(list(sides.values()), row_norm))
        else:
            width = sides["source"].shape[1]
            scalings = dict.fromkeys(sides, (np.zeros(width), np.ones(width)))
        shifts, factors = ({side: pair[i] for side, pair in scalings.items()} for i in (0, 1))
        return cls(standardise, row_norm, shifts, factors)

    def apply(self, features: np.ndarray, side: str) -> np.ndarray:
        """`(n, d)` of any numeric type → `(n, d)` float32."""
        prepared, start = np.empty(features.shape, np.float32), 0
        for block in _blocks([features], self.row_norm):
            block -= self.shifts[side]
            block *= self.factors[side]
            if np.abs(block).max() > 1e15:  # squared distances must still fit in float32
                raise InputError(
                    f"The {side} has values beyond ±1e15 after preparation, too large to train "
                    "on. Standardise the features, or remove the rows that hold them."
                )
            prepared[start : start + len(block)] = block
            start += len(block)
        return prepared


def _blocks(parts: list[np.ndarray], row_norm: str) -> Iterator[np.ndarray]:
    for part in parts:
        rows = max(BLOCK_VALUES // part.shape[1], 1)
        for start in range(0, len(part), rows):
            block = part[start : start + rows].astype(np.float64)
            if row_norm != "none":
                block /= _or_one(np.abs(block).max(1, keepdims=True))  # so squares cannot overflow
                order = 1 if row_norm == "sum" else 2
                block /= _or_one(np.linalg.norm(block, order, axis=1, keepdims=True))
            yield block


def _scaling(parts: list[np.ndarray], row_norm: str) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and inverse deviation. A constant column gets a factor of zero."""
    rows = sum(map(len, parts))
    lows, highs, means = zip(
        *((b.min(0), b.max(0), (b / rows).sum(0)) for b in _blocks(parts, row_norm)), strict=True
    )
    mean, span = np.sum(means, 0), np.max(highs, 0) - np.min(lows, 0)
    # Measured in units of the span, so that squares neither overflow nor vanish.
    squares = sum(np.square((b - mean) / _or_one(span)).sum(0) for b in _blocks(parts, row_norm))
    deviation = np.sqrt(squares / rows) * span
    return mean, (span > 0) / _or_one(deviation)


def _or_one(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, 1)
