"""The default kernel's weighted sums on the CPU, where each element-wise step costs a pass."""

import math

import numba
import numpy as np
import torch
from torch import Tensor

BLOCK_ROWS = 512
SMALLEST_EXPONENT = -60  # of 2, so that no square underflows, which is many times slower
# The series of 2^f, highest power first. For |f| ≤ ½ it is as exact as float32.
_SERIES = np.array([math.log(2) ** n / math.factorial(n) for n in range(7, -1, -1)], np.float32)


def five_gaussians_norm(x: Tensor, weights: Tensor, widest: Tensor) -> Tensor:
    """`aᵀKa` for `κ = Σ_{p<5} exp(−2^p ‖x − y‖² / widest)`, in float32 and with no gradient.

    `(..., n, d), (..., n), (...) → (...)`
    """
    # In these units the widest Gaussian is 2^(zᵀz' − ‖z‖²/2 − ‖z'‖²/2).
    unit = (2 * math.log2(math.e) / widest.double()).sqrt()[..., None, None]
    z = (x - x.mean(-2, keepdim=True)) * unit.to(x)
    *models, rows, width = z.shape
    a = weights.expand(*models, rows).reshape(-1, rows).contiguous().numpy()
    z = z.reshape(-1, rows, width)
    halves, totals = (torch.linalg.vecdot(z, z) / 2).numpy(), np.zeros(len(z))
    side = max(int(BLOCK_ROWS / len(z) ** 0.5), BLOCK_ROWS // 4)
    buffer = z.new_empty(0)
    for top in range(0, rows, side):
        for left in range(top, rows, side):
            these, those = z[:, top : top + side], z[:, left : left + side]
            # One buffer spares the page faults of many, and autocast leaves an `out` alone.
            products = torch.bmm(these, those.mT, out=buffer.resize_(0))
            _add_block(totals, products.numpy(), halves, a, top, left)
    return torch.from_numpy(totals).reshape(models).float()


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_block(
    totals: np.ndarray, products: np.ndarray, halves: np.ndarray, a: np.ndarray, top: int, left: int
) -> None:
    """Add one block of the upper triangle, and its mirror image."""
    least, floor = np.float32(SMALLEST_EXPONENT), np.float32(2.0**SMALLEST_EXPONENT)
    for model in range(len(products)):  # iterating would forget that the rows are contiguous
        block, theirs, b = products[model], halves[model, left:], a[model, left:]
        for i in range(len(block)):
            own, row_sum = halves[model, top + i], np.float32(0)
            for j in range(block.shape[1]):
                term = value = _exp2(min(max(block[i, j] - own - theirs[j], least), np.float32(0)))
                for _ in range(4):
                    term = max(term * term, floor)
                    value += term
                row_sum += value * b[j]
            totals[model] += (1.0 if top == left else 2.0) * a[model, top + i] * row_sum


@numba.njit(cache=True, fastmath=True, inline="always")
def _exp2(exponent: np.float32) -> np.float32:
    """Written out, since a call to the maths library would stop the loop from being vectorised."""
    whole = np.floor(exponent + np.float32(0.5))
    power = np.float32(0)
    for n in range(len(_SERIES)):
        power = power * (exponent - whole) + _SERIES[n]
    return power * np.int32((np.int32(whole) + 127) << 23).view(np.float32)
