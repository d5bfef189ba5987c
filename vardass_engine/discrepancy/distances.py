"""Euclidean distances, and their median as a bandwidth."""

import numpy as np
import torch
from torch import Tensor

from vardass_engine.randomness import sample_rows, stream


def squared_distances(x: Tensor, y: Tensor) -> Tensor:
    """`‖x_i − y_j‖²` as one matrix product: `(..., n, d), (..., m, d) → (..., n, m)`."""
    # Without centring, a large common offset would cancel every digit of the result.
    centre = y.detach().mean(-2, keepdim=True)
    columns, column_norms = _centred_with_norms(y, centre)
    rows, row_norms = (columns, column_norms) if x is y else _centred_with_norms(x, centre)
    return (rows @ (-2 * columns).mT).add_(row_norms).add_(column_norms.mT).relu_()


def precise_squared_distances(x: Tensor, y: Tensor) -> Tensor:
    """For kernels so narrow that float32 rounding would set a row apart from itself."""
    rows, columns = x.double(), y.double()
    squares = squared_distances(rows, columns)
    return squares.masked_fill(squares <= _rounding_noise(rows, columns), 0).to(x.dtype)


def plain_distances(x: Tensor, y: Tensor) -> Tensor:
    """`‖x_i − y_j‖`, with no gradient between equal rows."""
    # A root magnifies rounding near zero, and so does its gradient.
    squares = precise_squared_distances(x, y)
    apart = squares > 0
    return squares.where(apart, 1).sqrt() * apart


def median_squared_distance(points: Tensor, max_rows: int) -> Tensor:
    """The median of the non-zero squared distances, or 1 if none: `(..., n, d) → (...)`.

    Past `max_rows` it is measured on a fixed sample of that many rows.
    """
    rows = sample_rows(points.shape[-2], max_rows, stream(0, "bandwidth"))
    sets = points.detach()[..., rows, :].reshape(-1, len(rows), points.shape[-1])
    with torch.autocast(points.device.type, enabled=False):
        return points.new_tensor([_median(one) for one in sets]).reshape(points.shape[:-2])


def _centred_with_norms(x: Tensor, centre: Tensor) -> tuple[Tensor, Tensor]:
    centred = x - centre
    return centred, (centred * centred).sum(-1, keepdim=True)


def _rounding_noise(x: Tensor, y: Tensor) -> Tensor:
    """The most that `squared_distances` leaves between equal rows: `(..., n, 1)`."""
    _, norms = _centred_with_norms(x.detach(), y.detach().mean(-2, keepdim=True))
    return 64 * torch.finfo(x.dtype).eps * norms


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
