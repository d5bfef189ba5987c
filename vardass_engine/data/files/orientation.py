"""Tables whose samples run across the columns, as MATLAB and genomics files often have them."""

from dataclasses import replace

import numpy as np

from vardass_engine.data.files.numerals import numeric_columns
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.table import Matrix, Table, as_column, as_text
from vardass_engine.errors import InputError


def transposed(table: Table, options: ReadOptions) -> Table:
    """Of a table of cells, the header gives the ids and a column of text the features' names."""
    if table.matrix is not None:
        matrix = Matrix(table.matrix.name, table.matrix.values.T, transposed=True)
        note = f"{matrix.name!r} is stored as features × rows and was transposed."
        return replace(table, matrix=matrix).noting(note)
    numbers = numeric_columns(table, options.decimal)
    numbers.pop("Unnamed: 0", None)
    if not numbers:
        raise InputError(f"{table.file} has no numeric columns to read as samples.")
    text = next((column for name, column in table.cells.items() if name not in numbers), None)
    values = np.stack([column.to_numpy() for column in numbers.values()])
    names = None if text is None else tuple(as_text(text).tolist())
    ids = {"id": as_column(list(numbers))} if table.has_header else {}
    matrix = Matrix("features", values, names, transposed=True)
    turned = Table(table.file, ids, matrix, domain=table.domain, notes=table.notes)
    return turned.noting("each column was read as one sample.")


def is_bare(table: Table) -> bool:
    """Nothing in the table itself shows which way round it is."""
    return not table.cells if table.matrix else not table.has_header


def width(table: Table) -> int:
    return table.matrix.values.shape[1] if table.matrix else len(table.cells)


def follow_first(tables: list[Table], options: ReadOptions) -> list[Table]:
    """A bare table takes the orientation that fits the first, if that one had to be turned."""
    first = tables[0].matrix
    if first is None or not first.transposed or options.samples_in != "auto":
        return tables
    expected = width(tables[0])
    return [
        transposed(table, options)
        if is_bare(table) and len(table) == expected != width(table)
        else table
        for table in tables
    ]
