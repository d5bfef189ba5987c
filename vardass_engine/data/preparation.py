"""Scaling of features: measured on training rows, saved with the model, applied to any rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from vardass_engine.errors import InputError, require_known

STANDARDISATIONS = ("pooled", "per-domain", "none")
ROW_NORMS = ("none", "sum", "length")
BLOCK_VALUES = 2**16  # the work is in float64, on a block that stays in the CPU's cache
LARGEST = 1e15  # squared distances must still fit in float32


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

    def apply(self, features: np.ndarray, side: str, out: np.ndarray | None = None) -> np.ndarray:
        """`(n, d)` of any numeric type → `(n, d)` float32, written to `out` if that is given."""
        # Imported here, so that listing the settings does not load pyarrow.
        from vardass_engine.data.files.threads import in_threads

        prepared = np.empty(features.shape, np.float32) if out is None else out
        in_threads(lambda rows: self._fill(prepared, features, side, rows), len(features))
        return prepared

    def _fill(self, prepared: np.ndarray, features: np.ndarray, side: str, rows: range) -> None:
        start = rows.start
        for block in _blocks([features[start : rows.stop]], self.row_norm):
            scaled = block.astype(np.float64)
            scaled -= self.shifts[side]
            scaled *= self.factors[side]
            if not -LARGEST <= scaled.min() <= scaled.max() <= LARGEST:
                raise InputError(
                    f"The {side} has values beyond ±1e15 after preparation, too large to train "
                    "on. Standardise the features, or remove the rows that hold them."
                )
            prepared[start : start + len(block)] = scaled
            start += len(block)


def _blocks(parts: list[np.ndarray], row_norm: str) -> Iterator[np.ndarray]:
    """Rows over their norms. With no norm they are the caller's own, and must not be changed."""
    for part in parts:
        rows = max(BLOCK_VALUES // part.shape[1], 1)
        for start in range(0, len(part), rows):
            block = part[start : start + rows]
            if row_norm != "none":
                block = block.astype(np.float64)
                block /= _or_one(np.abs(block).max(1, keepdims=True))  # so squares cannot overflow
                order = 1 if row_norm == "sum" else 2
                block /= _or_one(np.linalg.norm(block, order, axis=1, keepdims=True))
            yield block


def _scaling(parts: list[np.ndarray], row_norm: str) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and inverse deviation. A constant column gets a factor of zero."""
    rows, width = sum(map(len, parts)), parts[0].shape[1]
    low, high = np.full(width, np.inf), np.full(width, -np.inf)
    for block in _blocks(parts, row_norm):
        low, high = np.minimum(low, block.min(0)), np.maximum(high, block.max(0))
    # Each column is moved into ±1, so that its squares neither overflow, vanish nor cancel.
    middle, reach = low / 2 + high / 2, high / 2 - low / 2
    inverse, sums, squares = 1 / _or_one(reach), np.zeros(width), np.zeros(width)
    for block in _blocks(parts, row_norm):
        units = block.astype(np.float64)
        units -= middle
        units *= inverse
        sums += units.sum(0)
        squares += np.einsum("ij,ij->j", units, units)
    deviation = np.sqrt(squares / rows - np.square(sums / rows)) * reach
    return middle + sums / rows * reach, (reach > 0) / _or_one(deviation)


def _or_one(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, 1)
