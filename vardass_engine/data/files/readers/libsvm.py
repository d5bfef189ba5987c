"""libsvm text: a label, then index:value pairs."""

import io
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.text import open_text
from vardass_engine.data.files.table import Matrix, Table, as_column

_ROW = re.compile(r"\s*[-+\d.e]+\s+(qid:\d+\s+)?(\d+:[-+\d.eE]+(\s+|$))+(#.*)?$")


def is_libsvm(path: Path, options: ReadOptions) -> bool:
    with open_text(path, options) as file:
        return any(":" in line and _ROW.match(line.strip()) for line in islice(file, 20))


def read(path: Path, options: ReadOptions) -> list[Table]:
    from sklearn.datasets import load_svmlight_file

    # Whether indices count from 0 or 1 is settled in `share_width`, for all files together.
    with open_text(path, options) as file:
        values, labels = load_svmlight_file(io.BytesIO(file.read().encode()), zero_based=True)
    matrix = Matrix("features", values.toarray(), open_ended=True)
    return [Table(path.name, {"label": as_column(labels)}, matrix)]


def share_width(tables: list[Table]) -> list[Table]:
    """Give libsvm files one width, since each leaves out the features that it never uses."""
    matrices = [table.matrix for table in tables if table.matrix and table.matrix.open_ended]
    start = int(not any(matrix.values[:, 0].any() for matrix in matrices))
    width = max((matrix.values.shape[1] for matrix in matrices), default=0)

    def resized(matrix: Matrix) -> Matrix:
        padding = ((0, 0), (0, width - matrix.values.shape[1]))
        return replace(matrix, values=np.pad(matrix.values[:, start:], padding))

    return [
        replace(table, matrix=resized(table.matrix)) if table.matrix in matrices else table
        for table in tables
    ]
