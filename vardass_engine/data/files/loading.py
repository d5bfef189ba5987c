"""From the user's files to a Dataset: read, assign roles, match columns, split, pool."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vardass_engine.data.domain import Dataset
from vardass_engine.data.files.extraction import extract, matrix_columns
from vardass_engine.data.files.label_files import attach_labels, holds_only_labels
from vardass_engine.data.files.labels import harmonise
from vardass_engine.data.files.matching import align
from vardass_engine.data.files.names import counted, find, fold, listing
from vardass_engine.data.files.options import NONE, ReadOptions
from vardass_engine.data.files.readers import libsvm, read_tables
from vardass_engine.data.files.sides import arrange
from vardass_engine.data.files.table import Table, as_text
from vardass_engine.errors import ChoiceNeededError, InputError

if TYPE_CHECKING:
    import pandas as pd

FilePath = str | os.PathLike[str]
Files = FilePath | Sequence[FilePath] | None
_Read = list[tuple[Path, Table]]
_DEFAULTS = ReadOptions()


def load_dataset(
    source: FilePath | Sequence[FilePath],
    target: Files = None,
    *,
    source_labels: Files = None,
    target_labels: Files = None,
    options: ReadOptions = _DEFAULTS,
    min_rows: int = 2,
) -> Dataset:
    """Read feature files. Several files on one side are pooled; one file may hold both sides.

    Raises InputError for a file that can't be used, and ChoiceNeededError for an ambiguous one.
    """
    source_files, target_files = _read(source, options), _read(target, options)
    if not source_files:
        raise InputError("No source file was given.")
    if _are_labels(target_files) and not _are_labels(source_files):  # a Projector pair
        source_files, target_files = source_files + target_files, []
    if target_labels and not target_files and len(source_files) == 1:
        raise InputError("Target labels were given without a target file.")
    sources = _with_labels(source_files, _paths(source_labels), options)
    targets = _with_labels(target_files, _paths(target_labels), options)
    tables = _orient(libsvm.share_width(sources + targets), options)
    _require_columns(tables[0], tables, options)

    first = extract(tables[0], options)
    parts = [first, *(align(extract(table, options, first), first) for table in tables[1:])]
    source_rows, target_rows, notes = arrange(parts[: len(sources)], parts[len(sources) :], options)
    columns = {fold(column.name): column for part in reversed(parts) for column in part.columns}
    order = dict.fromkeys(fold(column.name) for part in parts for column in part.columns)
    notes = [*dict.fromkeys(note for part in parts for note in part.notes), *notes]
    dataset = Dataset(
        source_rows, target_rows, tuple(columns[name] for name in order), tuple(notes)
    )
    for side, domain in dataset.domains.items():
        if len(domain) < min_rows:
            raise InputError(
                f"The {side}, {domain.name}, has only {counted(len(domain), 'row')}; "
                f"at least {min_rows} are needed."
            )
    return harmonise(dataset)


def read_text_table(path: FilePath, options: ReadOptions = _DEFAULTS) -> "pd.DataFrame":
    """A table's cells as stripped text, blank where missing, indexed by the file's row numbers."""
    import pandas as pd

    table = read_tables(Path(path), options)[0]
    cells = {name: as_text(column) for name, column in table.cells.items()}
    return pd.DataFrame(cells, index=[table.row_number(row) for row in range(len(table))])


def _paths(files: Files) -> list[Path]:
    listed = [files] if isinstance(files, str | os.PathLike) else files or ()
    return [Path(file).expanduser() for file in listed]


def _read(files: Files, options: ReadOptions) -> _Read:
    return [(path, table) for path in _paths(files) for table in read_tables(path, options)]


def _are_labels(files: _Read) -> bool:
    return bool(files) and all(holds_only_labels(table) for _, table in files)


def _with_labels(files: _Read, label_paths: list[Path], options: ReadOptions) -> list[Table]:
    tables = [table for _, table in files]
    if not label_paths and len(files) > 1 and not _are_labels(files):
        label_paths = sorted(path for path, table in files if holds_only_labels(table))
        if label_paths:  # uploads come in any order, so pair them by name
            tables = [
                table
                for path, table in sorted(files, key=lambda file: file[0])
                if path not in label_paths
            ]
    if not label_paths:
        return tables
    if len(label_paths) != len(tables):
        raise InputError(
            f"{counted(len(label_paths), 'label file')} ({listing([path.name for path in label_paths])}) "
            f"can't be paired with {counted(len(tables), 'set')} of features. Give one for each."
        )
    return [attach_labels(*pair, options) for pair in zip(tables, label_paths, strict=True)]


def _orient(tables: list[Table], options: ReadOptions) -> list[Table]:
    """An array with no labels to show its orientation takes the one that fits the first file."""
    first = tables[0].matrix
    if first is None or not first.transposed or options.samples_in != "auto":
        return tables
    width = first.values.shape[1]
    return [
        table.transposed()
        if table.matrix and not table.cells and len(table) == width != table.matrix.values.shape[1]
        else table
        for table in tables
    ]


def _require_columns(first: Table, tables: list[Table], options: ReadOptions) -> None:
    """A misspelt option must not pass for a file without that column."""
    wanted = {
        **{
            option: [name]
            for option in ("label_column", "domain_column", "id_column")
            if (name := getattr(options, option)) and fold(name) != NONE
        },
        "feature_columns": list(options.feature_columns),
        "ignore_columns": list(options.ignore_columns),
    }
    for option, names in wanted.items():
        if not names:
            continue
        searched = [first] if option == "feature_columns" else tables
        known = dict.fromkeys(name for table in searched for name in table.cells)
        if option.endswith("columns"):
            for table in searched:
                known |= dict.fromkeys(
                    (table.matrix.name, *matrix_columns(table.matrix)) if table.matrix else ()
                )
                known |= dict.fromkeys(column.name for column in table.unused)
        if unknown := [name for name in names if name not in known and find(name, known) is None]:
            raise ChoiceNeededError(
                f"{first.file} has no column {listing(unknown)}. "
                + (
                    f"Its columns are {listing(list(known), 12)}."
                    if known
                    else "It holds only features."
                ),
                option,
                list(known) or [NONE],
            )
