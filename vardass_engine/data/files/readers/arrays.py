"""Making tables of a file's named arrays: which are features, and which belong with them."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from vardass_engine.data.domain import Column
from vardass_engine.data.files import names, shapes
from vardass_engine.data.files.labels import decode_one_hot, is_one_hot
from vardass_engine.data.files.options import NONE, ReadOptions
from vardass_engine.data.files.table import Matrix, Table, as_column, position_name
from vardass_engine.errors import ChoiceNeededError, InputError

_ROLE_WORDS = {
    *names.FEATURES,
    "y",
    "label",
    "labels",
    "class",
    "classes",
    "gnd",
    "id",
    "ids",
    "targets",
}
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


def choose_features(file: str, candidates: list[str], wanted: str | None) -> str:
    if wanted and (chosen := names.find(wanted, candidates)):
        return chosen
    usual = [name for name in candidates if names.key(name.rpartition("/")[2]) in names.FEATURES]
    if not wanted and (len(candidates) == 1 or len(usual) == 1):
        return (usual or candidates)[0]
    problem = f"has no matrix {wanted!r}" if wanted else "has several matrices"
    raise ChoiceNeededError(
        f"{file} {problem}. Choose the features from {names.listing(candidates, 12)}.",
        "array",
        candidates,
    )


def tables_from_arrays(file: str, arrays: Arrays, options: ReadOptions) -> list[Table]:
    matrices, columns = _sort_out(arrays, options)
    if not matrices:
        return [_only_columns(file, columns)]
    owners = {name: _parse(name)[0] for name in arrays}
    by_owner = {
        owner: [name for name in matrices if owners[name] == owner]
        for owner in map(owners.get, matrices)
        if owner
    }
    labelled = {owners[name] for name in columns if names.names_label(_parse(name)[1])}
    domains = [owner for owner in by_owner if owner in ("source", "target") or owner in labelled]
    if len(domains) < 2 or (options.array and names.find(options.array, matrices)):
        chosen = choose_features(file, list(matrices), options.array)
        foreign = set(domains) - {owners[chosen]}
        own = {name: values for name, values in columns.items() if owners[name] not in foreign}
        tables = [_table(file, chosen, matrices[chosen], own, options)]
    else:
        tables = []
        for owner in sorted(domains, key=lambda owner: owner != "source"):
            wanted = [
                name
                for name in by_owner[owner]
                if _parse(name)[1] == names.key(options.array or "")
            ]
            chosen = choose_features(
                file, wanted or by_owner[owner], None if wanted else options.array
            )
            own = {
                name: values
                for name, values in columns.items()
                if owners[name] == owner or names.key(name) in _COLUMN_NAMES
            }
            tables.append(
                replace(_table(file, chosen, matrices[chosen], own, options), domain=owner)
            )
    used = {name for table in tables if table.matrix for name in (table.matrix.name, *table.cells)}
    unused = [
        Column(name, "ignored", f"shape {values.shape}")
        for name, values in arrays.items()
        if name not in used
    ]
    return [replace(tables[0], unused=tuple(unused)), *tables[1:]]


def _parse(name: str) -> tuple[str, str]:
    """Whose array it is, and what of theirs: `Y_src` and `ys` give ("source", "y")."""
    words = re.sub(r"^([xy])(s|t|src|tar|tgt|train|test)$", r"\1 \2", names.key(name)).split()
    for at, word in enumerate(words):
        if word in names.SIDES and (len(words) > 1 or word != "t"):
            return names.SIDES[word], " ".join(words[:at] + words[at + 1 :]) or word
    role = [word for word in words if word in _ROLE_WORDS]
    return " ".join(word for word in words if word not in role), " ".join(role or words)


def _sort_out(arrays: Arrays, options: ReadOptions) -> tuple[Arrays, Arrays]:
    """The arrays that could be features, and those that hold one value a row."""
    matrices, columns = {}, {}
    several = sum(values.squeeze().ndim > 1 for values in arrays.values()) > 1
    for name, values in arrays.items():
        meaning = _parse(name)[1]
        is_label = (
            names.names_label(meaning) and meaning != "target"
        ) or name == options.label_column
        is_features = meaning in names.FEATURES or name == options.array
        if values.ndim == 0 or values.dtype.kind not in "biufU":
            continue
        if values.squeeze().ndim <= 1:
            is_one_row = len(arrays) == 1 and values.ndim == 2 and not shapes.is_whole(values)
            if values.dtype.kind != "U" and values.ndim > 1 and (is_features or is_one_row):
                matrices[name] = values
            else:
                columns[name] = values.ravel()
        elif (
            several
            and not is_features
            and (hot := [side for side in (values, values.T) if is_one_hot(side)])
        ):
            columns[name] = decode_one_hot(max(hot, key=len))
        elif is_label and several and meaning in names.LABELS:
            raise InputError(f"The labels {name!r} have shape {values.shape}, and are not one-hot.")
        elif values.dtype.kind != "U":
            matrices[name] = values.view(np.uint8) if values.dtype == bool else values
    return matrices, columns


def _only_columns(file: str, columns: Arrays) -> Table:
    if not columns:
        raise InputError(f"{file} holds no arrays of real numbers.")
    count = max(map(len, columns.values()))
    cells = {name: as_column(values) for name, values in columns.items() if len(values) == count}
    unused = [
        Column(name, "ignored", "a different length") for name in columns if name not in cells
    ]
    return Table(file, cells, unused=tuple(unused))


def _table(
    file: str, name: str, values: np.ndarray, columns: Arrays, options: ReadOptions
) -> Table:
    aliases = {column: _alias(column) for column in columns}
    lengths = [
        len(columns[column])
        for column in columns
        if aliases[column] in names.LABELS or column == options.label_column
    ]
    count = lengths[0] if lengths else len(values)
    if count not in (values.shape[0], values.shape[-1]):
        raise InputError(
            f"{file} has {names.counted(count, 'label')}, but {name!r} has shape {values.shape}."
        )
    in_columns = options.samples_in == "columns" or (
        options.samples_in == "auto" and count != len(values)
    )
    flat = values.reshape(-1, values.shape[-1]) if in_columns else values.reshape(len(values), -1)
    table = Table(
        file,
        {},
        Matrix(name, flat.astype(flat.dtype.newbyteorder("="), copy=False)),
        aliases=aliases,
    )
    if values.ndim > 2:
        table = table.noting(
            f"{name!r}, of shape {values.shape}, was flattened to one vector a row."
        )
    table = table.transposed() if in_columns else table
    assert table.matrix is not None
    if lengths and count != len(table):
        raise InputError(
            f"{file} has {names.counted(count, 'label')} for {names.counted(len(table), 'row')}."
        )
    cells = {}
    for column, entries in columns.items():
        if names.key(column) in _COLUMN_NAMES and len(entries) == table.matrix.values.shape[1]:
            table = replace(
                table,
                matrix=replace(table.matrix, column_names=tuple(entries.astype(str).tolist())),
            )
        elif len(entries) == len(table):
            cells[column] = as_column(entries)
    return replace(table, cells=cells) if cells else _peel_edges(table, options)


def _alias(name: str) -> str:
    owner, meaning = _parse(name)
    return (
        meaning
        if owner in ("source", "target")
        or (meaning in (*names.LABELS, "id", "ids") and "pred" not in owner)
        else names.key(name)
    )


def _peel_edges(table: Table, options: ReadOptions) -> Table:
    """Split off a label or a row index that was stacked beside fractional features."""
    assert table.matrix is not None
    values, width = table.matrix.values, table.matrix.values.shape[1]
    if (
        width < 3
        or table.matrix.column_names
        or shapes.is_whole(values[:64, 1])
        or shapes.is_whole(values[:64, -2])
    ):
        return table
    first, last = values[:, 0], values[:, -1]
    may_label = names.fold(options.label_column or "") != NONE
    peel_last = may_label and (
        shapes.numbers_classes(last) or bool(last[0] == -1 and (last == -1).all())
    )
    peel_first = shapes.counts_rows(first) or (
        may_label and not peel_last and shapes.numbers_classes(first)
    )
    cells = {
        position_name(at): as_column(values[:, at])
        for at, peel in ((0, peel_first), (width - 1, peel_last))
        if peel
    }
    matrix = replace(table.matrix, values=values[:, int(peel_first) : width - peel_last])
    return replace(table, cells=cells, matrix=matrix)
