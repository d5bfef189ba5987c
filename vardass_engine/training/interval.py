"""A confidence interval for a paired difference that covers both seeds and test rows."""

import numpy as np
from scipy.special import stdtrit

from vardass_engine.training.verdict import Difference


def paired_difference(first: np.ndarray, second: np.ndarray, groups: np.ndarray) -> Difference:
    """`mean(first − second)` for `(seeds, rows)` marks of right and wrong.

    Seeds and rows are crossed random effects, so the mean's variance is
    `(MS_seeds + MS_rows − MS_residual) / (seeds · rows)`, with Satterthwaite's degrees of freedom.

    Args:
        groups: `(rows,)`; duplicate rows share a value and count as one draw.
    """
    differences = first.astype(float) - second
    mean = float(differences.mean())
    _, group_of_row = np.unique(groups, return_inverse=True)
    table = np.stack([np.bincount(group_of_row, seed - mean) for seed in differences])
    table *= table.size / differences.size
    seeds, rows = table.shape

    by_seed, by_row = table.mean(1, keepdims=True), table.mean(0, keepdims=True)
    freedoms = np.array([seeds - 1, rows - 1, (seeds - 1) * (rows - 1)])
    squares = [rows * np.square(by_seed).sum(), seeds * np.square(by_row).sum()]
    mean_squares = np.array([*squares, np.square(table - by_seed - by_row).sum()]) / freedoms
    mean_squares = np.maximum(mean_squares, mean_squares[2])  # no variance component is negative
    total = mean_squares @ [1, 1, -1]
    if total == 0:
        margin = 3 / rows  # the rule of three, for outcomes that no row happened to show
    else:
        freedom = total**2 / (mean_squares**2 / freedoms).sum()
        margin = float(stdtrit(freedom, 0.975) * np.sqrt(total / table.size))
    return Difference(mean, max(mean - margin, -1), min(mean + margin, 1))
