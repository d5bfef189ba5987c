"""A label or a row index stacked beside nameless features, as `np.c_[X, y]` puts it there."""

from dataclasses import replace

import numpy as np

from vardass_engine.data.files import names, shapes
from vardass_engine.data.files.labels import decode_one_hot
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.roles import unclear_role
from vardass_engine.data.files.table import Matrix, Table, as_column

_ONE_HOT = "one-hot label"


def unstack(table: Table, options: ReadOptions, like: tuple[int, list[str]] | None) -> Table:
    """Split such columns off a lone array. `like` is the source's width and other columns."""
    if not options.label_column and (like is None or _ONE_HOT in like[1]):
        table = _decode_closing_one_hot(table)
    matrix = table.matrix
    if matrix is None or table.cells:
        return table
    columns, width = matrix.names(), matrix.values.shape[1]
    chosen = (options.label_column, options.domain_column, options.id_column)
    if like and width == like[0]:
        return table
    if like and width == like[0] + len(like[1]) and _are_whole(matrix, like[1]):
        split = like[1]
    elif matrix.column_names:
        split = [name for name in columns if names.is_usual(name) or name in chosen]
    else:
        split = [name for name in columns if name in chosen] + _by_values(
            table.file, matrix, options
        )
    if not split:
        return table
    cells = {name: as_column(matrix.values[:, columns.index(name)]) for name in split}
    kept = [at for at, name in enumerate(columns) if name not in cells]
    kept_names = matrix.column_names and tuple(columns[at] for at in kept)
    is_block = kept and kept[-1] - kept[0] < len(kept)  # which needs no copy
    values = matrix.values[:, slice(kept[0], kept[-1] + 1) if is_block else kept]
    matrix = replace(matrix, values=values, column_names=kept_names)
    return replace(table, cells=cells, matrix=matrix, has_header=bool(kept_names))


def _decode_closing_one_hot(table: Table) -> Table:
    """Nameless columns of 0 and 1 that end a row of fractions and add up to 1 are its label."""
    if table.matrix is None and not table.has_header:
        columns = (column.to_numpy() for column in reversed(table.cells.values()))
    elif table.matrix is not None and not table.cells and not table.matrix.column_names:
        columns = (column for column in table.matrix.values.T[::-1])
    else:
        return table
    block = []
    for column in columns:
        if not (np.isin(column[:64], (0, 1)).all() and np.isin(column, (0, 1)).all()):
            break
        block.append(column)
    if len(block) < 2 or shapes.is_whole(column) or (np.sum(block, axis=0) != 1).any():
        return table
    label = {_ONE_HOT: as_column(decode_one_hot(np.column_stack(block[::-1])))}
    cells = dict(list(table.cells.items())[: -len(block)]) | label
    matrix = table.matrix and replace(table.matrix, values=table.matrix.values[:, : -len(block)])
    note = f"the last {len(block)} columns were decoded as one-hot labels."
    return replace(table, cells=cells, matrix=matrix).noting(note)


def _are_whole(matrix: Matrix, wanted: list[str]) -> bool:
    columns = matrix.names()
    return all(
        name in columns and shapes.is_whole(matrix.values[:, columns.index(name)])
        for name in wanted
    )


def _by_values(file: str, matrix: Matrix, options: ReadOptions) -> list[str]:
    """A label looks like classes while the features beside it don't."""
    values, columns = matrix.values, matrix.names()
    if len(columns) < 3:
        return []
    index = [columns[0]] if not options.id_column and shapes.counts_rows(values[:, 0]) else []
    inner = values[:, 1 : -1 : max(1, len(columns) // 32)].T
    for at in () if options.label_column else (-1, len(index)):
        if not shapes.numbers_classes(values[:, at]):
            continue
        is_balanced = shapes.is_balanced(values[:, at])
        is_unlike = 2 * sum(map(shapes.numbers_classes, inner)) < len(inner)
        if is_unlike and (is_balanced or not shapes.is_whole(inner[:, :64].ravel())):
            return [*index, columns[at]]
        if is_balanced:
            raise unclear_role(file, "label", [columns[at]])
    return index
