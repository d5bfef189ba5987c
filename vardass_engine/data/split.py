"""Holding out target rows for scoring. Labels play no part in it."""

from dataclasses import dataclass

import numpy as np

from vardass_engine.errors import InputError
from vardass_engine.randomness import stream


@dataclass(frozen=True, eq=False)
class Split:
    train: np.ndarray  # row numbers
    test: np.ndarray
    groups: np.ndarray  # (n,), equal for rows that are equal


def split_rows(rows: np.ndarray, holdout: float, seed: int) -> Split:
    """Hold out about `holdout` of the distinct rows, each with all of its duplicates.

    With no holdout, the training rows are also the ones scored.
    """
    groups = _duplicate_groups(rows)
    everything = np.arange(len(rows))
    if holdout == 0:
        return Split(everything, everything, groups)
    distinct = int(groups.max()) + 1
    if distinct < 2:
        raise InputError("Every target row is the same, so none can be held out for scoring.")
    held_groups = min(max(round(holdout * distinct), 1), distinct - 1)
    held = stream(seed, "split").permutation(distinct)[groups] < held_groups
    return Split(everything[~held], everything[held], groups)


def _duplicate_groups(rows: np.ndarray) -> np.ndarray:
    """Number the distinct rows in order of first appearance."""
    seen: dict[int, int] = {}
    # Adding zero turns −0.0 into 0.0. A hash collision only keeps two more rows together.
    return np.array([seen.setdefault(hash((row + 0).tobytes()), len(seen)) for row in rows])
