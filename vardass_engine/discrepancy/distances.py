"""Squared Euclidean distances, and their median as a bandwidth."""

import numpy as np
import torch
from torch import Tensor

from vardass_engine.randomness import sample_rows, stream


def squared_distances(x: Tensor, y: Tensor) -> Tensor:
    """`‖x_i − y_j‖²` as one matrix product: `(..., n, d), (..., m, d) → (..., n, m)`."""
    # Without centring, a large common offset would cancel every digit of the result.
    centre = y.detach().mean(-2, keepdim=True)
    x, y = x - centre, y - centre
    x_norms, y_norms = x.square().sum(-1), y.square().sum(-1)
    return (x @ (-2 * y).mT).add_(x_norms.unsqueeze(-1)).add_(y_norms.unsqueeze(-2)).relu_()


def median_squared_distance(points: Tensor, max_rows: int) -> Tensor:
    """The median of the non-zero squared distances, or 1 if none: `(..., n, d) → (...)`.

    Past `max_rows` it is measured on a fixed sample of that many rows.
    """
    rows = sample_rows(points.shape[-2], max_rows, stream(0, "bandwidth"))
    sets = points.detach()[..., rows, :].reshape(-1, len(rows), points.shape[-1])
    return points.new_tensor([_median(one) for one in sets]).reshape(points.shape[:-2])


def _median(points: Tensor) -> float:
    points = points - points.mean(0)
    distances = squared_distances(points, points)
    # The matrix product leaves rounding noise, not zero, between equal rows.
    noise = 64 * torch.finfo(points.dtype).eps * points.square().sum(1, keepdim=True)
    apart = distances.cpu().numpy()[(distances > noise).triu_(1).cpu().numpy()]
    if len(apart) == 0:
        return 1.0
    middle = len(apart) // 2
    apart.partition(middle)  # several times faster than np.median, which partitions thrice
    return float(
        apart[middle] if len(apart) % 2 else np.mean([apart[:middle].max(), apart[middle]])
    )
