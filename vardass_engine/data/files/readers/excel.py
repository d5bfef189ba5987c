"""Excel and OpenDocument workbooks."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np

from vardass_engine import limits
from vardass_engine.data.files.names import SIDES, find, key, listing
from vardass_engine.data.files.numerals import is_number
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.columnar import column_of
from vardass_engine.data.files.readers.layout import HEAD_ROWS, build_table, find_layout
from vardass_engine.data.files.readers.vectors import unpack_vectors
from vardass_engine.data.files.table import Table, cell_text
from vardass_engine.errors import ChoiceNeededError, InputError

_Rows = list[list]
_CELL_BYTES = 64  # in calamine, and again as a Python object
_SPANNED = "cells up to its furthest filled one"


def read(path: Path, options: ReadOptions) -> list[Table]:
    from python_calamine import CalamineWorkbook

    if is_zipfile(path):
        with ZipFile(path) as archive:
            limits.require_memory(path.name, limits.unpacked_size(path.name, archive))
    with CalamineWorkbook.from_path(path) as book:
        chosen = find(options.array, book.sheet_names) if options.array else None
        wanted = [chosen] if chosen else book.sheet_names
        sheets = {name: _rows(path.name, book, name) for name in wanted}
    sheets = {name: rows for name, rows in sheets.items() if rows}
    if not sheets:
        raise InputError(f"{path.name} is empty.")
    if len(sheets) == 1:
        return [_table(path.name, next(iter(sheets.values())), options)]
    by_side = [name for name in sheets if key(name) in SIDES]
    numbers = {name: _count_numbers(rows) for name, rows in sheets.items()}
    data = [name for name in sheets if numbers[name] * 4 >= max(numbers.values())]
    if options.source_domains or options.target_domains:
        chosen_domains = (*options.source_domains, *options.target_domains)
        domains = [name for name in sheets if name in data or find(name, chosen_domains)]
    else:
        domains = by_side if len({SIDES[key(name)] for name in by_side}) == 2 else []
    if len(domains) > 1:
        return [replace(_table(path.name, sheets[name], options), domain=name) for name in domains]
    if len(data) == 1 and not options.array:
        return [_table(path.name, sheets[data[0]], options).noting(f"read the sheet {data[0]!r}.")]
    raise ChoiceNeededError(
        f"{path.name} has the sheets {listing(list(sheets))}. Choose the one to read.",
        "array",
        list(sheets),
    )


def _rows(file: str, book: Any, name: str) -> _Rows:
    """From the first cell to the furthest that is filled, which may be a stray one."""
    from python_calamine import CalamineError

    what = f"{file}: the sheet {name!r}"
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        if asked := re.match(r"Cell limit exceeded \((\d+)", str(error)):
            limits.require_at_most(what, int(asked[1]), limits.SHEET_CELLS, _SPANNED)
        raise
    rows, columns = (last + 1 for last in sheet.end or (0, 0))
    limits.require_at_most(what, rows * columns, limits.SHEET_CELLS, _SPANNED)
    limits.require_table(what, rows, columns, _CELL_BYTES)
    return sheet.to_python(skip_empty_area=False)


def _count_numbers(rows: _Rows) -> int:
    return sum(is_number(cell_text(cell)) for row in rows[:HEAD_ROWS] for cell in row[:HEAD_ROWS])


def _table(file: str, rows: _Rows, options: ReadOptions) -> Table:
    head = [list(map(cell_text, row)) for row in rows[:HEAD_ROWS]]
    layout = find_layout(file, head, options.header)
    columns = [column_of(cells) for cells in zip(*rows[layout.start :], strict=True)]
    row_numbers = np.arange(layout.start, len(rows)) + 1
    return unpack_vectors(build_table(file, layout, columns, row_numbers, options), options)
