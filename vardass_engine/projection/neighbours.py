"""Exact nearest neighbours, a block of rows at a time."""

import numpy as np
import torch

BLOCK_VALUES = 2**22


def nearest(
    queries: np.ndarray, rows: np.ndarray, count: int, metric: str = "euclidean"
) -> tuple[np.ndarray, np.ndarray]:
    """The row numbers and distances of each query's `count` nearest rows, nearest first."""
    left, right = torch.from_numpy(queries), torch.from_numpy(rows)
    if metric == "cosine":
        left, right = (torch.nn.functional.normalize(side) for side in (left, right))
    elif len(queries) > 1:  # a matrix product loses its digits to a common offset
        left, right = left - right.mean(0), right - right.mean(0)
    order = 1 if metric == "manhattan" else 2
    mode = "use_mm_for_euclid_dist" if len(queries) > 1 else "donot_use_mm_for_euclid_dist"
    found = [
        torch.cdist(block, right, order, mode).topk(min(count, len(rows)), largest=False)
        for block in left.split(max(BLOCK_VALUES // len(rows), 1))
    ]
    distances, numbers = (torch.cat(parts).numpy() for parts in zip(*found, strict=True))
    return numbers, distances**2 / 2 if metric == "cosine" else distances
