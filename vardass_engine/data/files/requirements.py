"""Refusing options that name no column, and data with too few rows or classes."""

from collections.abc import Sequence

from vardass_engine.data.domain import Dataset
from vardass_engine.data.files.names import counted, find, fold, listing
from vardass_engine.data.files.options import NONE, ReadOptions
from vardass_engine.data.files.table import Table
from vardass_engine.errors import ChoiceNeededError, InputError


def require_columns(tables: list[Table], options: ReadOptions) -> None:
    """A misspelt option must not pass for a file without that column."""
    for role in ("label", "domain", "id"):
        if (name := getattr(options, f"{role}_column")) and fold(name) != NONE:
            known = [name for table in tables for name in _single_columns(table)]
            _require_known(tables[0].file, f"{role}_column", [name], known)
    if options.feature_columns:
        known = all_names(tables[0])
        _require_known(tables[0].file, "feature_columns", options.feature_columns, known)
    if options.ignore_columns:
        known = [name for table in tables for name in all_names(table)]
        _require_known(tables[0].file, "ignore_columns", options.ignore_columns, known)


def _single_columns(table: Table) -> Sequence[str]:
    return table.matrix.names() if table.matrix and not table.cells else list(table.cells)


def all_names(table: Table) -> list[str]:
    block = (*table.matrix.names(), table.matrix.name) if table.matrix else ()
    return [*table.cells, *block, *(column.name for column in table.unused)]


def _require_known(file: str, option: str, wanted: Sequence[str], names: list[str]) -> None:
    known = dict.fromkeys(names)
    if unknown := [name for name in wanted if name not in known and find(name, known) is None]:
        message = f"{file} has no column {listing(unknown)}. It has {listing(list(known), 12)}."
        raise ChoiceNeededError(message, option, list(known))


def require_rows(dataset: Dataset, least: int, noun: str = "row") -> None:
    for side, domain in dataset.domains.items():
        if len(domain) < least:
            raise InputError(
                f"The {side}, {domain.name}, has only {counted(len(domain), noun)}; "
                f"at least {least} are needed."
            )


def require_two_classes(dataset: Dataset) -> None:
    source = dataset.source
    if dataset.target is not None and len(source.classes) == 1:
        others = [column.name for column in dataset.columns if column.role == "metadata"]
        raise ChoiceNeededError(
            f"The source, {source.name}, has only one class, {source.classes[0]!r}, and a "
            f"classifier needs two. Choose another label column, or {NONE!r} to explore the rows.",
            "label_column",
            [*others, NONE],
        )
