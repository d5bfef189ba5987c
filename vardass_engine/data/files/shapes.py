"""What a column's values suggest it is, whatever it is called."""

import numpy as np

_SAMPLE = 64
_MOST_CLASSES = 1000


def is_whole(values: np.ndarray) -> bool:
    """Gaps don't count against it, nor does text."""
    if values.dtype.kind != "f":
        return True
    return not any((part > np.floor(part)).any() for part in (values[:_SAMPLE], values))


def counts_rows(values: np.ndarray) -> bool:
    """A run of consecutive whole numbers, in any order: a saved row index."""
    if len(values) < 3 or not is_whole(values):
        return False
    if float(values.max()) - float(values.min()) != len(values) - 1:
        return False
    # A few small measurements can be consecutive by chance.
    return all_differ(values) if len(values) >= 8 else bool(values[0] <= 1 and rises(values))


def rises(values: np.ndarray) -> bool:
    return bool((values[1:] > values[:-1]).all())


def all_differ(values: np.ndarray) -> bool:
    return all(len(np.unique(part)) == len(part) for part in (values[:_SAMPLE], values))


def has_few_values(values: np.ndarray, most: int = _MOST_CLASSES) -> bool:
    return 2 <= len(np.unique(values[np.isfinite(values)])) <= min(most, len(values) / 2)


def numbers_classes(values: np.ndarray) -> bool:
    """Small whole numbers that repeat and leave few gaps, like 0…9 or ±1."""
    if not is_whole(values) or not has_few_values(values):
        return False
    classes = np.unique(values[np.isfinite(values)]).astype(float)
    return bool(classes[0] >= -1 and classes[-1] <= 2 * len(classes))


def names_classes(texts: np.ndarray) -> bool:
    return 2 <= len(set(texts.tolist()) - {""}) <= min(_MOST_CLASSES, len(texts) / 2)


def is_balanced(values: np.ndarray) -> bool:
    """No value is twice as common as an even split would make it, as zero is among counts."""
    counts = np.unique(values, return_counts=True)[1]
    return bool(counts.max() <= min(2 * counts.mean(), 0.7 * len(values)))
