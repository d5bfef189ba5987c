"""Drawing without repeats: reshuffled passes over a set of rows."""

import numpy as np


def shuffled_passes(
    rows: np.ndarray, per_pass: int, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """At least `draws` rows, from whole passes that each take `per_pass` of them at random."""
    passes = rows[None].repeat(max(-(-draws // per_pass), 0), 0)
    return rng.permuted(passes, axis=1, out=passes)[:, :per_pass].ravel()
