"""Independent random streams, so that nothing reseeds or shares a global generator."""

import zlib

import numpy as np


def stream(seed: int, *purpose: str) -> np.random.Generator:
    """The generator of one seed and purpose, such as `stream(3, "uniform", "target")`.

    Two class-sorted domains drawn with the same indices would leak labels, so the domain is
    always part of the purpose.
    """
    return np.random.default_rng([seed, *(zlib.crc32(word.encode()) for word in purpose)])


def sample_rows(rows: int, limit: int, rng: np.random.Generator) -> np.ndarray:
    """Every row number or, past `limit`, a sorted uniform sample of that many."""
    if rows <= limit:
        return np.arange(rows)
    return np.sort(rng.choice(rows, limit, replace=False))
