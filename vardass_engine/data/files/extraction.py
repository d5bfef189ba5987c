"""From a table and its roles to a Domain of finite features."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from vardass_engine.data.domain import Column, Domain, Role
from vardass_engine.data.files.bad_cells import repair
from vardass_engine.data.files.labels import read_categories
from vardass_engine.data.files.names import counted, find, listing
from vardass_engine.data.files.numerals import numeric_columns
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.roles import BY_VALUES, assign_roles
from vardass_engine.data.files.stacked import unstack
from vardass_engine.data.files.table import Matrix, Table, as_text, is_text
from vardass_engine.data.files.threads import in_threads
from vardass_engine.errors import InputError


@dataclass(frozen=True, eq=False)
class Part:
    """One table's rows, before they are pooled or split between the sides."""

    file: str
    rows: Domain
    roles: dict[str, Column]  # by what each name means, for the next table to follow
    columns: tuple[Column, ...]
    domain_column: str | None  # its key in the metadata
    notes: tuple[str, ...]


def extract(
    table: Table, options: ReadOptions, precedent: Part | None = None, lacked: Collection[str] = ()
) -> Part:
    """`precedent` is the first source file's part; `lacked`, the columns that the target lacks."""
    earlier = precedent.roles if precedent else {}
    others = [column.name for column in earlier.values() if column.role != "feature"]
    table = unstack(
        table, options, (precedent.rows.features.shape[1], others) if precedent else None
    )
    numbers = numeric_columns(table, options.decimal)
    roles = assign_roles(table, numbers, options, earlier, lacked)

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
    features, keep, repairs = repair(matrix, table, having("feature"), options.bad_cells)
    rows = take_rows(replace(rows, features=features), keep)
    block = (Column(matrix.name, "feature", counted(matrix.values.shape[1], "column")),)
    return Part(
        file=table.file,
        rows=rows,
        roles={identity: roles[name] for name, identity in table.identities().items()},
        columns=(*(block if matrix.name else ()), *roles.values(), *table.unused),
        domain_column=domain,
        notes=(*table.notes, *_role_notes(table.file, roles), *repairs),
    )


def take_rows(domain: Domain, keep: np.ndarray) -> Domain:
    """The rows where the (n,) mask is true."""
    if keep.all():
        return domain
    return replace(
        domain,
        features=domain.features[keep],
        labels=None if domain.labels is None else domain.labels[keep],
        ids=domain.row_ids[keep],  # so that an export still points at the file's rows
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
    values = _as_matrix([numbers[name] for name in names])
    return Matrix("", values, tuple(names) if table.has_header else None)


def _as_matrix(columns: list[pa.ChunkedArray]) -> np.ndarray:
    """(n, d) in the narrowest type that holds every column, with NaN for a null."""
    kinds = {(column.type, column.null_count > 0) for column in columns}
    dtypes = [
        float if has_nulls and pa.types.is_integer(kind) else kind.to_pandas_dtype()
        for kind, has_nulls in kinds
    ]
    # Column-major, so that each chunk is one contiguous copy, which frees the interpreter's lock.
    values = np.empty((len(columns[0]), len(columns)), np.result_type(*dtypes), order="F")

    def copy(share: range) -> None:
        for at in share:
            chunks = [chunk.to_numpy(zero_copy_only=False) for chunk in columns[at].chunks]
            np.concatenate(chunks, out=values[:, at])

    in_threads(copy, len(columns))
    return values


def _narrow(matrix: Matrix, options: ReadOptions) -> Matrix:
    """Apply the chosen and the ignored columns to a block of features."""
    if not options.feature_columns and not options.ignore_columns:
        return matrix
    names = dict.fromkeys(matrix.names())
    chosen = {find(name, names) for name in options.feature_columns} - {None} or set(names)
    chosen -= {find(name, names) for name in options.ignore_columns}
    keep = [name in chosen for name in names]
    if all(keep):
        return matrix
    kept = matrix.column_names and tuple(name for name in names if name in chosen)
    return replace(matrix, values=matrix.values[:, keep], column_names=kept)


def _metadata(cells: pa.ChunkedArray, numbers: pa.ChunkedArray | None) -> np.ndarray:
    return as_text(cells) if numbers is None or is_text(cells) else numbers.to_numpy().copy()


def _role_notes(file: str, roles: dict[str, Column]) -> list[str]:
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
    return notes + ([f"Not used as features in {file}: {listing(unused)}."] if unused else [])
