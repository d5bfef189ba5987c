"""Euclidean distances, and their median as a bandwidth."""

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


def precise_squared_distances(x: Tensor, y: Tensor) -> Tensor:
    """For kernels so narrow that float32 rounding would set a row apart from itself."""
    return squared_distances(x.double(), y.double()).to(x.dtype)


def plain_distances(x: Tensor, y: Tensor) -> Tensor:
    """`‖x_i − y_j‖`, with no gradient between equal rows."""
    # A root magnifies rounding near zero, and so does its gradient.
    rows, columns = x.double(), y.double()
    squares = squared_distances(rows, columns)
    apart = squares > _rounding_noise(rows, columns)
    return squares.to(x.dtype).where(apart, 1).sqrt() * apart


def median_squared_distance(points: Tensor, max_rows: int) -> Tensor:
    """The median of the non-zero squared distances, or 1 if none: `(..., n, d) → (...)`.

    Past `max_rows` it is measured on a fixed sample of that many rows.
    """
    rows = sample_rows(points.shape[-2], max_rows, stream(0, "bandwidth"))
    sets = points.detach()[..., rows, :].reshape(-1, len(rows), points.shape[-1])
    return points.new_tensor([_median(one) for one in sets]).reshape(points.shape[:-2])


def _rounding_noise(x: Tensor, y: Tensor) -> Tensor:
    """The most that `squared_distances` leaves between equal rows: `(..., n, 1)`."""
    centred = x.detach() - y.detach().mean(-2, keepdim=True)
    return 64 * torch.finfo(x.dtype).eps * centred.square().sum(-1, keepdim=True)


def _median(points: Tensor) -> float:
    distances, noise = squared_distances(points, points), _rounding_noise(points, points)
    apart = distances.cpu().numpy()[(distances > noise).triu_(1).cpu().numpy()]
    if len(apart) == 0:
        return 1.0
    middle = len(apart) // 2
    apart.partition(middle)  # several times faster than np.median, which partitions thrice
    return float(
        apart[middle] if len(apart) % 2 else np.mean([apart[:middle].max(), apart[middle]])
    )
