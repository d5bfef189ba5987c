"""From the user's files to a Dataset: read, assign roles, match columns, split, pool."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vardass_engine import limits
from vardass_engine.data.domain import Column, Dataset
from vardass_engine.data.files.extraction import Part, extract
from vardass_engine.data.files.label_files import attach_labels, holds_only_labels
from vardass_engine.data.files.labels import harmonise
from vardass_engine.data.files.matching import align
from vardass_engine.data.files.names import counted, find, fold, is_usual, key, listing
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.orientation import follow_first, transposed, width
from vardass_engine.data.files.paths import FilePath, Files, as_paths
from vardass_engine.data.files.readers import libsvm, read_tables
from vardass_engine.data.files.requirements import (
    all_names,
    require_columns,
    require_rows,
    require_two_classes,
)
from vardass_engine.data.files.sides import arrange
from vardass_engine.data.files.table import Table
from vardass_engine.errors import InputError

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
    expected: Sequence[str] | int | None = None,
) -> Dataset:
    """Read feature files. Several files on one side are pooled; one file may hold both sides.

    `expected` is the names of a model's features, or their number.

    Raises InputError for a file that can't be used, and ChoiceNeededError for an ambiguous one.
    """
    source_files, target_files = _read(source, options), _read(target, options)
    if not source_files:
        raise InputError("No source file was given.")
    if _is_projector_pair(source_files, target_files):
        source_files, target_files = source_files + target_files, []
    if target_labels and not target_files:
        raise InputError("Target labels were given without a target file.")
    sources = _with_labels(source_files, as_paths(source_labels), options)
    targets = _with_labels(target_files, as_paths(target_labels), options)
    tables = follow_first(libsvm.share_width(sources + targets, expected), options)
    for table in tables:
        limits.require_table(table.file, len(table), width(table), itemsize=0)
    if isinstance(expected, Sequence) and not options.feature_columns:
        # Naming the features keeps one that looks like an id or a label from being taken for one.
        known = dict.fromkeys(all_names(tables[0]))
        if all(find(name, known) for name in expected):
            options = replace(options, feature_columns=tuple(expected))
    require_columns(tables, options)

    lacked = _lacked(sources[0], targets[0]) if targets else []
    first = extract(tables[0], options, lacked=lacked)
    parts = [first, *(align(extract(table, options, first), first) for table in tables[1:])]
    source_rows, target_rows, notes = arrange(parts[: len(sources)], parts[len(sources) :], options)
    notes = [*dict.fromkeys(note for part in parts for note in part.notes), *notes]
    dataset = harmonise(Dataset(source_rows, target_rows, _columns(parts), tuple(notes)))
    require_rows(dataset, min_rows)
    require_two_classes(dataset)
    return dataset


def _read(files: Files, options: ReadOptions) -> _Read:
    found = [(path, table) for path in as_paths(files) for table in read_tables(path, options)]
    if options.samples_in != "columns":
        return found
    # The readers of arrays have turned theirs already.
    return [
        (path, table if table.matrix or holds_only_labels(table) else transposed(table, options))
        for path, table in found
    ]


def _are_labels(files: _Read) -> bool:
    return bool(files) and all(holds_only_labels(table) for _, table in files)


def _is_projector_pair(sources: _Read, targets: _Read) -> bool:
    """Whether the second file only describes the first one's rows, and is not a target."""
    if not _are_labels(targets) or _are_labels(sources):
        return False
    source, target = sources[0][1], targets[0][1]
    own = [name for name in target.cells if not is_usual(name)] if target.has_header else []
    return not any(name in source.cells for name in own)


def _lacked(source: Table, target: Table) -> list[str]:
    if not (source.has_header and target.has_header and target.cells):
        return []
    present = set(map(key, target.cells))
    return [name for name in source.cells if key(name) not in present]


def _columns(parts: list[Part]) -> tuple[Column, ...]:
    """The first file's columns, and then those that only later files have."""
    known = {fold(column.name) for column in parts[0].columns}
    later = {fold(c.name): c for part in parts[1:] for c in part.columns}
    return (*parts[0].columns, *(column for name, column in later.items() if name not in known))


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
            f"The labels in {listing([path.name for path in label_paths])} "
            f"can't be paired with {counted(len(tables), 'set')} of features. Give one for each."
        )
    return [attach_labels(*pair, options) for pair in zip(tables, label_paths, strict=True)]
