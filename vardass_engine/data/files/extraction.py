"""From a table and its roles to a Domain of finite features."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from vardass_engine.data.domain import Column, Domain, Role
from vardass_engine.data.files.labels import read_categories
from vardass_engine.data.files.names import counted, find, listing
from vardass_engine.data.files.numerals import numeric_columns
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.roles import BY_VALUES, assign_roles
from vardass_engine.data.files.table import Matrix, Table, as_text, cell_text, position_name
from vardass_engine.errors import ChoiceNeededError, InputError


@dataclass(frozen=True, eq=False)
class Part:
    """One table's rows, before they are pooled or split between the sides."""

    file: str
    rows: Domain
    roles: dict[str, Column]  # by what each name means, for the next table to follow
    columns: tuple[Column, ...]
    domain_column: str | None  # its key in the metadata
    notes: tuple[str, ...]


def extract(table: Table, options: ReadOptions, precedent: Part | None = None) -> Part:
    numbers = numeric_columns(table, options.decimal)
    roles = assign_roles(table, numbers, options, precedent.roles if precedent else None)

    def having(*wanted: Role) -> list[str]:
        return [name for name, column in roles.items() if column.role in wanted]

    matrix = _features(table, having("feature"), numbers, options)
    label, domain, row_id = (next(iter(having(role)), None) for role in ("label", "domain", "id"))
    metadata = {
        name: _metadata(table.cells[name], numbers.get(name)) for name in having("metadata")
    }
    if domain:
        metadata[domain] = read_categories(table.cells[domain], missing=())
    elif table.domain:
        domain, metadata["domain"] = "domain", np.full(len(table), table.domain)
    rows = Domain(
        name=Path(table.file.removesuffix(".gz")).stem,
        features=matrix.values,
        labels=read_categories(table.cells[label]) if label else None,
        ids=as_text(table.cells[row_id]) if row_id else None,
        feature_names=matrix.column_names,
        metadata=metadata,
    )
    rows, repairs = _repair(rows, table, having("feature"), options.bad_cells)
    block = (Column(matrix.name, "feature", counted(matrix.values.shape[1], "column")),)
    return Part(
        file=table.file,
        rows=rows,
        roles={table.meaning(name): column for name, column in roles.items()},
        columns=(*(block if matrix.name else ()), *roles.values(), *table.unused),
        domain_column=domain,
        notes=(*table.notes, *_role_notes(roles), *repairs),
    )


def take_rows(domain: Domain, keep: np.ndarray) -> Domain:
    """The rows where the (n,) mask is true."""
    if keep.all():
        return domain
    return replace(
        domain,
        features=domain.features[keep],
        labels=None if domain.labels is None else domain.labels[keep],
        ids=None if domain.ids is None else domain.ids[keep],
        metadata={name: values[keep] for name, values in domain.metadata.items()},
    )


def _features(
    table: Table, names: list[str], numbers: dict[str, pa.ChunkedArray], options: ReadOptions
) -> Matrix:
    if table.matrix is not None and not names:
        return _narrow(table.matrix, options)
    if not names:
        raise InputError(
            f"{table.file} has no numeric feature columns among {listing(list(table.cells))}."
        )
    if text := [name for name in names if name not in numbers]:
        raise InputError(
            f"{table.file}: {listing(text)} holds text, but a feature must be a number."
        )
    columns = [numbers[name] for name in names]
    dtypes = {
        float
        if column.null_count and pa.types.is_integer(column.type)
        else column.type.to_pandas_dtype()
        for column in columns
    }
    # Column-major, so that each chunk is one contiguous copy.
    values = np.empty((len(table), len(names)), np.result_type(*dtypes), order="F")
    for column, destination in zip(columns, values.T, strict=True):
        np.concatenate(
            [chunk.to_numpy(zero_copy_only=False) for chunk in column.chunks], out=destination
        )
    return Matrix("", values, tuple(names) if table.has_header else None)


def _narrow(matrix: Matrix, options: ReadOptions) -> Matrix:
    """Apply the chosen and the ignored columns to a block of features."""
    if not options.feature_columns and not options.ignore_columns:
        return matrix
    names = matrix_columns(matrix)
    chosen = {find(name, names) for name in options.feature_columns} - {None} or set(names)
    chosen -= {find(name, names) for name in options.ignore_columns}
    keep = [name in chosen for name in names]
    if all(keep):
        return matrix
    kept = matrix.column_names and tuple(name for name in names if name in chosen)
    return replace(matrix, values=matrix.values[:, keep], column_names=kept)


def matrix_columns(matrix: Matrix) -> tuple[str, ...]:
    return matrix.column_names or tuple(map(position_name, range(matrix.values.shape[1])))


def _metadata(cells: pa.ChunkedArray, numbers: pa.ChunkedArray | None) -> np.ndarray:
    return cells.to_numpy().copy() if numbers is cells else as_text(cells)


def _role_notes(roles: dict[str, Column]) -> list[str]:
    notes = [
        f"{name!r} was taken as the {column.role}, judging by its values."
        for name, column in roles.items()
        if column.reason == BY_VALUES
    ]
    unused = [
        name
        for name, column in roles.items()
        if column.role in ("metadata", "ignored") and "chosen" not in column.reason
    ]
    return notes + ([f"Not used as features: {listing(unused)}."] if unused else [])


def _surely_finite(values: np.ndarray) -> bool:
    """One pass at memory speed: a sum of squares is finite only if every term is."""
    if values.dtype.kind != "f":
        return True
    if values.dtype.itemsize < 4:
        return bool(np.isfinite(values).all())
    flat = values.ravel(order="K")
    with np.errstate(all="ignore"):
        return bool(np.isfinite(flat @ flat))


def _repair(
    rows: Domain, table: Table, names: list[str], bad_cells: str
) -> tuple[Domain, list[str]]:
    if _surely_finite(rows.features) or not (bad := ~np.isfinite(rows.features)).any():
        return rows, []
    row, index = divmod(int(bad.argmax()), bad.shape[1])
    labels = names or rows.feature_names or tuple(map(position_name, range(bad.shape[1])))
    place = f"row {table.row_number(row)}, {_column_phrase(labels[index])}"
    cells = counted(int(bad.sum()), "blank or non-numeric cell")
    if bad_cells == "refuse":
        cell = table.cells[names[index]][row].as_py() if names else rows.features[row, index]
        found = (
            "is blank"
            if cell in (None, "")
            else f"holds {cell_text(cell) or 'NaN'!r}, not a finite number"
        )
        raise ChoiceNeededError(
            f"{table.file}: {place} {found} ({cells} in all). "
            "Drop the rows that have one, or fill each with its column's mean.",
            "bad_cells",
            ("drop", "fill"),
        )
    if (empty := bad.all(axis=0)).any():
        column = _column_phrase(labels[int(empty.argmax())])
        raise InputError(f"{table.file}: {column} has no numbers at all. Ignore that column.")
    if bad_cells == "drop":
        keep = ~bad.any(axis=1)
        dropped = counted(int((~keep).sum()), "row")
        return take_rows(rows, keep), [
            f"{table.file}: dropped {dropped} with {cells}, first at {place}."
        ]
    means = rows.features.mean(axis=0, where=~bad, dtype=np.float64).astype(rows.features.dtype)
    note = f"{table.file}: filled {cells} with the column's mean, first at {place}."
    return replace(rows, features=np.where(bad, means, rows.features)), [note]


def _column_phrase(name: str) -> str:
    return name if name.startswith("column ") else f"column {name!r}"
