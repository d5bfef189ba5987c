"""libsvm text: a label, then index:value pairs."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vardass_engine import limits
from vardass_engine.data.files.names import counted
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.sparse import dense
from vardass_engine.data.files.readers.text import count_lines, open_text
from vardass_engine.data.files.table import Matrix, Table, as_column
from vardass_engine.errors import InputError

_ROW = re.compile(r"\s*[-+\d.e]+\s+(qid:\d+\s+)?(\d+:[-+\d.eE]+(\s+|$))+(#.*)?$")
_PROBED_CHARACTERS = 2**16


def is_libsvm(path: Path, options: ReadOptions) -> bool:
    with open_text(path, options) as file:
        head = file.read(_PROBED_CHARACTERS)
    if len(head) == _PROBED_CHARACTERS:
        head = head.rstrip("0123456789:.eE+-")  # a pair that was cut in two
    return any(":" in line and _ROW.match(line.strip()) for line in head.splitlines()[:20])


def read(path: Path, options: ReadOptions) -> list[Table]:
    from sklearn.datasets import load_svmlight_file

    count_lines(path)
    # Whether indices count from 0 or 1 is settled in `share_width`, for all files together.
    with open_text(path, options) as file:
        values, labels = load_svmlight_file(io.BytesIO(file.read().encode()), zero_based=True)
    limits.require_at_most(path.name, values.shape[1] - 1, limits.COLUMNS, "columns")
    matrix = Matrix("features", dense(path.name, values), open_ended=True)
    return [Table(path.name, {"label": as_column(labels)}, matrix)]


def share_width(tables: list[Table], expected: Sequence[str] | int | None = None) -> list[Table]:
    """Give libsvm files one width, since each leaves out the features that it never uses.

    `expected` is the names of a model's features, or their number. Features that count from 0
    get names, so that a model remembers this for a later file that happens to lack index 0.
    """
    matrices = [table.matrix for table in tables if table.matrix and table.matrix.open_ended]
    if not matrices:
        return tables
    names = expected if isinstance(expected, Sequence) else ()
    from_zero = _name(0) in names[:1] or any(matrix.values[:, 0].any() for matrix in matrices)
    start = int(not from_zero)
    used = max(matrix.values.shape[1] for matrix in matrices) - start
    width = (expected if isinstance(expected, int) else len(names)) or used
    is_named = from_zero and (not names or names[0] == _name(0))
    own_names = tuple(map(_name, range(width))) if is_named else None

    def resized(table: Table, matrix: Matrix) -> Table:
        limits.require_table(table.file, len(table), width)
        values = matrix.values[:, start:]
        if values.shape[1] > width:
            found = counted(values.shape[1], "feature")
            raise InputError(f"{table.file} has {found}, not the {width:,} expected.")
        if lacking := width - values.shape[1]:
            values = np.pad(values, ((0, 0), (0, lacking)))
        table = replace(table, matrix=replace(matrix, values=values, column_names=own_names))
        note = f"indices count from {start}, and those after {used + start - 1:,} are all zero."
        return table.noting(note) if width > used else table

    return [resized(t, t.matrix) if t.matrix and t.matrix.open_ended else t for t in tables]


def _name(index: int) -> str:
    return f"index {index}"
