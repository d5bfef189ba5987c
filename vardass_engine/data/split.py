"""Holding out target rows for scoring. Labels play no part in it."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count

import numpy as np

from vardass_engine.data.preparation import BLOCK_VALUES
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
    seen = defaultdict[int, int](count().__next__)
    step, groups = max(BLOCK_VALUES // rows.shape[1], 1), np.empty(len(rows), np.int64)
    for start in range(0, len(rows), step):
        block = np.add(rows[start : start + step], 0, order="C")  # turns −0.0 into 0.0
        as_bytes = block.view(f"V{block[0].nbytes}").ravel().tolist()
        # A hash collision only keeps two more rows together.
        groups[start : start + step] = [seen[key] for key in map(hash, as_bytes)]
    return groups
