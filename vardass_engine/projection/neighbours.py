"""Exact nearest neighbours, a block of rows at a time."""

import numpy as np
import torch

BLOCK_VALUES, LEAST_BLOCK_ROWS = 2**21, 16


def nearest(
    queries: np.ndarray, rows: np.ndarray, count: int, metric: str = "euclidean"
) -> tuple[np.ndarray, np.ndarray]:
    """The row numbers and distances of each query's `count` nearest rows, nearest first."""
    left, right = torch.from_numpy(queries), torch.from_numpy(rows)
    if metric == "cosine":
        left, right = (torch.nn.functional.normalize(side) for side in (left, right))
    elif len(queries) > 1:  # a matrix product loses its digits to a common offset
        left, right = left - right.mean(0), right - right.mean(0)
    count, norms = min(count, len(rows)), right.square().sum(1)
    found = []
    for block in left.split(max(BLOCK_VALUES // len(rows), LEAST_BLOCK_ROWS)):
        if metric == "manhattan" or len(queries) == 1:
            order = 1 if metric == "manhattan" else 2
            lengths = torch.cdist(block, right, order, "donot_use_mm_for_euclid_dist")
            lengths, numbers = lengths.topk(count, largest=False)
        else:  # a query's own norm and the root change no order, so only the nearest need them
            partial, numbers = norms.addmm(block, right.T, alpha=-2).topk(count, largest=False)
            lengths = (partial + block.square().sum(1, keepdim=True)).relu_().sqrt_()
        found.append((lengths, numbers))
    distances, nearest_rows = (torch.cat(parts).numpy() for parts in zip(*found, strict=True))
    return nearest_rows, distances**2 / 2 if metric == "cosine" else distances
