"""Degenerate data. Each case is a source, a target and a batch size."""

import numpy as np

import vardass_engine as ve

_rng = np.random.default_rng(0)
# Multiples of 1/16, which half precision and an offset of 1e6 in float32 both keep exactly.
SOURCE, TARGET = (
    np.round(16 * (_rng.normal(size=(rows, 3)) + 3 * np.eye(3)[np.arange(rows) % 2] + shift)) / 16
    for rows, shift in ((14, 0), (12, 0.5))
)
K = 4
# These differ from plain data only in ways that no result should depend on.
DISGUISED = {
    "scaled by 1e8": (SOURCE * 1e8, TARGET * 1e8, K),
    "scaled by 1e-8": (SOURCE * 1e-8, TARGET * 1e-8, K),
    "offset by 1e6": ((SOURCE + 1e6).astype("f4"), (TARGET + 1e6).astype("f4"), K),
    "half precision": (SOURCE.astype("f2"), TARGET.astype("f2"), K),
}
# In these, a batch has no variance once it is stratified.
NOISELESS = {
    "k above n": (SOURCE, TARGET, 20),
    "k equal to n": (SOURCE[:12], TARGET, 12),
    "two distinct rows": (np.tile(SOURCE[:2], (7, 1)), np.tile(TARGET[:2], (6, 1)), K),
    "all zero": (0 * SOURCE, 0 * TARGET, K),
    "two rows": (SOURCE[:2], TARGET[:2], K),
}
CASES = {
    **DISGUISED,
    **NOISELESS,
    "k of 1": (SOURCE, TARGET, 1),
    "identical domains": (SOURCE, SOURCE, K),
    "unequal domains": (np.tile(SOURCE, (40, 1)) + _rng.normal(size=(560, 3)), TARGET[:2], K),
    "three rows": (SOURCE[:3], TARGET[:3], 2),
    "one feature": (SOURCE[:, :1], TARGET[:, :1], K),
}


def labels(rows):
    return np.array(["a", "b"])[np.arange(len(rows)) % 2]


def dataset(name):
    source, target, _ = CASES[name]
    return ve.make_dataset(
        source, target, source_labels=labels(source), target_labels=labels(target)
    )
