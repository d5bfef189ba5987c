"""Sparse matrices, whose few stored values say nothing of how large they are in full."""

from typing import Any

import numpy as np

from vardass_engine import limits


def dense(file: str, matrix: Any) -> np.ndarray:
    """A SciPy sparse matrix as an array. Its longer side counts as the rows."""
    columns, rows = sorted(matrix.shape)
    limits.require_table(file, rows, columns, matrix.dtype.itemsize)
    if hasattr(matrix, "check_format"):
        matrix.check_format()  # SciPy would write wherever a bad index points
    return matrix.toarray()
