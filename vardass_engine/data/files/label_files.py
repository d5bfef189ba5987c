"""Labels and metadata that come in a file of their own, such as a Projector's metadata.tsv."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vardass_engine.data.files import names, orientation, shapes
from vardass_engine.data.files.labels import decode_one_hot, is_one_hot
from vardass_engine.data.files.numerals import is_word, numeric_columns
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers import read_tables
from vardass_engine.data.files.table import Table, as_column, as_text, is_filled
from vardass_engine.errors import InputError

_FILE_WORDS = {"label", "labels", "y", "ys", "yt", "classes", "meta", "metadata"}


def holds_only_labels(table: Table) -> bool:
    words = set(names.key(table.file).split())
    if table.matrix is not None:
        return bool(words & _FILE_WORDS) and is_one_hot(table.matrix.values)
    if len(table.cells) == 1:
        numbers = [column.to_numpy() for column in numeric_columns(table).values()]
        return all(shapes.is_whole(values) or shapes.has_few_values(values) for values in numbers)
    if table.has_header and all(map(names.is_usual, table.cells)):
        return True
    if words & {"meta", "metadata"}:
        return not words & {"with", "and", *names.FEATURES}
    return bool(words & _FILE_WORDS) and (len(table.cells) == 2 or _one_hot(table) is not None)


def attach_labels(features: Table, path: Path, options: ReadOptions) -> Table:
    """`features` with the columns of the file at `path`, joined by id or else row by row."""
    labels = _read(path, options, "auto")
    if shared_id := _shared_id(features, labels):
        labels = _join(features, labels, *shared_id)
    else:
        features, labels = _line_up(features, labels, path, options)
    cells, aliases = dict(features.cells), dict(features.aliases)
    label = _label_column(labels, options)
    for name, column in labels.cells.items():
        is_label = name == label
        if not labels.has_header:
            name = "label" if is_label else f"{labels.file} {name}"
        if name not in cells or names.names_label(names.key(name)):
            cells[name] = column
            # Whatever else this file holds describes the rows; none of it is a feature.
            aliases[name] = "label" if is_label else _meaning(name)
    if label is not None:
        outranked = [
            name
            for name in features.cells
            if features.meaning(name) == "label" and cells[name] is features.cells[name]
        ]
        aliases |= dict.fromkeys(outranked, "other label")
    joined = replace(features, cells=cells, aliases=aliases)
    return joined.noting(f"labels and metadata come from {labels.file}.")


def _meaning(name: str) -> str:
    return names.key(name) if names.is_usual(name) else f"{names.ATTACHED} {names.key(name)}"


def _read(path: Path, options: ReadOptions, header: str) -> Table:
    table = read_tables(path, ReadOptions(header=header, encoding=options.encoding))[0]
    if (decoded := _one_hot(table)) is not None:
        return Table(table.file, {"label": as_column(decoded)})
    if len(table) == 1 and not table.has_header and len(table.cells) > 2:  # all on one line
        row = [as_text(column)[0] for column in table.cells.values()]
        return Table(table.file, {"label": as_column(row)})
    if not table.cells:
        raise InputError(
            f"{table.file} holds a matrix of numbers that is neither labels nor one-hot."
        )
    return replace(table, matrix=None)


def _one_hot(table: Table) -> np.ndarray | None:
    if table.matrix is not None:
        values = table.matrix.values
        return next((decode_one_hot(side) for side in (values, values.T) if is_one_hot(side)), None)
    numbers = numeric_columns(table)
    if len(numbers) < max(2, len(table.cells)):
        return None
    values = np.column_stack([column.to_numpy() for column in numbers.values()])
    return (
        decode_one_hot(values, list(numbers) if table.has_header else None)
        if is_one_hot(values)
        else None
    )


def _label_column(labels: Table, options: ReadOptions) -> str | None:
    """The label where only its position shows it; usual names are left to the roles."""
    if options.label_column and (chosen := names.find(options.label_column, labels.cells)):
        return chosen
    if named := [
        name for usual in names.LABELS for name in labels.cells if labels.meaning(name) == usual
    ]:
        return named[0]
    others = [name for name in labels.cells if not names.is_usual(name)]
    return others[-1] if len(others) == 1 or not labels.has_header else None


def _shared_id(features: Table, labels: Table) -> tuple[str, str] | None:
    for name in labels.cells:
        ours = names.names_id(names.key(name)) and names.find(name, features.cells)
        if ours and len(labels.cells[name].unique()) == len(labels):
            return ours, name
    return None


def _join(features: Table, labels: Table, ours: str, theirs: str) -> Table:
    rows = pc.index_in(
        as_column(as_text(features.cells[ours])), as_column(as_text(labels.cells[theirs]))
    )
    if not is_filled(rows).any():
        raise InputError(f"{labels.file} and {features.file} share no values of {theirs!r}.")
    return _take(labels, rows)


def _line_up(
    features: Table, labels: Table, path: Path, options: ReadOptions
) -> tuple[Table, Table]:
    """The count of rows settles what one file alone can't: a header, gaps, a transposed array."""
    if (fitted := _fitted(labels, len(features), path, options)) is not None:
        return features, fitted
    if orientation.is_bare(features) and options.samples_in == "auto":
        fitted = _fitted(labels, orientation.width(features), path, options)
        if fitted is not None:
            return orientation.transposed(features, options), fitted
    raise InputError(
        f"{labels.file} has {names.counted(len(labels), 'label')}, "
        f"but {features.file} has {names.counted(len(features), 'row')}."
    )


def _fitted(labels: Table, count: int, path: Path, options: ReadOptions) -> Table | None:
    """The reading of the label file that has `count` rows, if there is one."""
    if len(labels) == count:
        return labels
    if (lines := labels.row_numbers) is None:
        return None
    if len(labels.cells) == 1 and lines[-1] - labels.has_header == count:  # blank lines
        return _take(
            labels, pc.index_in(np.arange(count) + 1 + labels.has_header, as_column(lines))
        )
    if labels.has_header:
        is_data = len(labels) == count - 1 and not any(map(names.is_usual, labels.cells))
        return _read(path, options, "no") if is_data else None
    first, *rest = as_text(next(iter(labels.cells.values()))).tolist()
    is_name = len(rest) == count and is_word(first) and first not in rest
    return _read(path, options, "yes") if is_name else None


def _take(labels: Table, rows: pa.ChunkedArray) -> Table:
    return replace(labels, cells={name: cells.take(rows) for name, cells in labels.cells.items()})
