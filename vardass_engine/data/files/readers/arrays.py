"""Making tables of a file's named arrays: which are features, and which belong with them."""

from dataclasses import replace
from typing import Any

import numpy as np

from vardass_engine import limits
from vardass_engine.data.domain import Column
from vardass_engine.data.files import names, shapes
from vardass_engine.data.files.labels import decode_one_hot, is_one_hot
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.orientation import transposed
from vardass_engine.data.files.readers.array_names import alias, choose_features, parse_name
from vardass_engine.data.files.readers.layout import unique_names
from vardass_engine.data.files.table import Matrix, Table, as_column
from vardass_engine.errors import InputError

_COLUMN_NAMES = ("feature names", "columns", "column names", "var names")
Arrays = dict[str, np.ndarray]


def flatten(content: Any, name: str) -> dict[str, Any]:
    """Nested dictionaries as one, with names such as `source/features`."""
    if not isinstance(content, dict):
        return {name: content}
    return {
        path: value
        for key, inner in content.items()
        for path, value in flatten(inner, f"{name}/{key}" if name else str(key)).items()
    }


def tables_from_arrays(file: str, arrays: Arrays, options: ReadOptions) -> list[Table]:
    limits.require_arrays(file, ((np.shape(v), np.asarray(v).itemsize) for v in arrays.values()))
    if sum(names.key(name).endswith(("weight", "bias")) for name in arrays) > 1 and any(
        values.ndim > 1 for name, values in arrays.items() if name.endswith("weight")
    ):
        raise InputError(f"{file} holds a model's weights, not features.")
    matrices, columns = _sort_out(file, arrays, options)
    if not matrices:
        return [_only_columns(file, columns, options)]
    owners = {name: parse_name(name)[0] for name in arrays}
    labelled = {owners[name] for name in columns if names.names_label(parse_name(name)[1])}
    domains = [
        owner
        for owner in dict.fromkeys(owners[name] for name in matrices)
        if owner.startswith(("source", "target")) or (owner and owner in labelled)
    ]

    def table(candidates: list[str], wanted: str | None) -> Table:
        chosen = choose_features(file, candidates, wanted)
        foreign = set(domains) - {owners[chosen]}
        own = {name: values for name, values in columns.items() if owners[name] not in foreign}
        return _table(file, chosen, matrices[chosen], own, options)

    if len(domains) < 2:
        tables = [table(list(matrices), options.array)]
    else:
        # A choice of `source_logits` stands for `target_logits` too.
        wanted = (
            options.array and parse_name(names.find(options.array, matrices) or options.array)[1]
        )
        tables = []
        for owner in sorted(domains, key=lambda owner: not owner.startswith("source")):
            own = [name for name in matrices if owners[name] == owner]
            chosen = next((name for name in own if parse_name(name)[1] == wanted), options.array)
            tables.append(replace(table(own, chosen), domain=owner))
    used = {name for table in tables if table.matrix for name in (table.matrix.name, *table.cells)}
    unused = [
        Column(name, "ignored", f"shape {values.shape}")
        for name, values in arrays.items()
        if name not in used
    ]
    return [replace(tables[0], unused=tuple(unused)), *tables[1:]]


def _sort_out(file: str, arrays: Arrays, options: ReadOptions) -> tuple[Arrays, Arrays]:
    """The arrays that could be features, and those that hold one value a row."""
    matrices, columns = {}, {}
    several = sum(values.squeeze().ndim > 1 for values in arrays.values()) > 1
    for name, values in arrays.items():
        if values.ndim == 0 or values.dtype.kind not in "biufSU":
            continue
        values = np.char.decode(values) if values.dtype.kind == "S" else values
        meaning, is_text = parse_name(name)[1], values.dtype.kind == "U"
        is_features = meaning in names.FEATURES or name == options.array
        may_be_labels = several and not is_features
        if values.squeeze().ndim <= 1:
            is_one_row = len(arrays) == 1 and not shapes.is_whole(values.ravel())
            if not is_text and values.ndim > 1 and (is_features or is_one_row):
                matrices[name] = values
            else:
                columns[name] = values.ravel()
        elif may_be_labels and (hot := [side for side in (values, values.T) if is_one_hot(side)]):
            columns[name] = decode_one_hot(max(hot, key=len))
        elif may_be_labels and meaning in names.LABELS and meaning != "target":
            if name not in options.ignore_columns:
                raise InputError(
                    f"{file}: the labels {name!r} have shape {values.shape} and are not one-hot."
                )
        elif not is_text:
            matrices[name] = values.view(np.uint8) if values.dtype == bool else values
    return matrices, columns


def _only_columns(file: str, columns: Arrays, options: ReadOptions) -> Table:
    if not columns:
        raise InputError(f"{file} holds no arrays of real numbers.")
    count = max(map(len, columns.values()))
    cells = {name: as_column(values) for name, values in columns.items() if len(values) == count}
    unused = [
        Column(name, "ignored", "a different length") for name in columns if name not in cells
    ]
    table = Table(file, cells, unused=tuple(unused))
    # Many fractional vectors, none with a usual name: an embedding stored under each sample's id.
    by_id = len(cells) >= 8 and not any(
        names.is_usual(name) or shapes.is_whole(columns[name]) for name in cells
    )
    return transposed(table, options) if by_id and options.samples_in == "auto" else table


def _table(
    file: str, name: str, values: np.ndarray, columns: Arrays, options: ReadOptions
) -> Table:
    aliases = {column: alias(column) for column in columns}
    count = _label_count(values, columns, aliases, options)
    in_columns = options.samples_in == "columns" or (
        options.samples_in == "auto" and count not in (None, len(values))
    )
    if count not in (None, values.shape[-1 if in_columns else 0]):
        labels = names.counted(count or 0, "label")
        raise InputError(f"{file} has {labels}, but {name!r} has shape {values.shape}.")
    flat = values.reshape(-1, values.shape[-1]) if in_columns else values.reshape(len(values), -1)
    native = flat.astype(flat.dtype.newbyteorder("="), copy=False)
    table = Table(file, {}, Matrix(name, native), aliases=aliases)
    if values.ndim > 2:
        table = table.noting(f"{name!r}, {values.shape}, was flattened to one vector a row.")
    table = transposed(table, options) if in_columns else table
    matrix, cells = table.matrix, {}
    assert matrix is not None
    for column, entries in columns.items():
        if names.key(column) in _COLUMN_NAMES and len(entries) == matrix.values.shape[1]:
            matrix = replace(matrix, column_names=tuple(unique_names(entries.astype(str).tolist())))
        elif len(entries) == len(table):
            cells[column] = as_column(entries)
    return replace(table, cells=cells, matrix=matrix)


def _label_count(
    values: np.ndarray, columns: Arrays, aliases: dict[str, str], options: ReadOptions
) -> int | None:
    """How many rows the labels say there are, preferring labels that fit the features."""
    fitting = (len(values), values.shape[-1])
    named = [
        len(entries)
        for name, entries in columns.items()
        if name == options.label_column
        or (
            aliases[name] in names.LABELS
            and not (aliases[name] == "classes" and shapes.all_differ(entries))
        )
    ]
    lengths = named or [
        len(entries)
        for entries in columns.values()
        if len(entries) in fitting and entries.dtype.kind != "U" and shapes.numbers_classes(entries)
    ]
    return next((count for count in (*fitting, *lengths) if count in lengths), None)
