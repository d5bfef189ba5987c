"""Rows of a typed table that are not data: empty rows, repeated headers, footnotes, totals."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow.compute as pc

from vardass_engine.data.files.names import fold
from vardass_engine.data.files.numerals import is_word, numeric_columns
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.table import Table, as_text, cell_text, is_filled, is_text

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|avg|median|std)\W*")
_MEAN = re.compile(r"(mean|average)\W*")  # these are also the names of classes
_PROBED_COLUMNS = 8


def only_data_rows(table: Table, options: ReadOptions) -> Table:
    filled = np.zeros(len(table), bool)
    for column in table.cells.values():
        if (filled := filled | is_filled(column)).all():
            break
    table = _keep(table, filled & ~_repeats_header(table))
    while len(table) > 2 and len(table.cells) > 1:
        if _ends_in_footnote(table):
            kind = "is a footnote"
        elif _ends_in_summary(table, options):
            kind = "sums up the others"
        else:
            break
        note = f"row {table.row_number(len(table) - 1)} {kind} and was left out."
        table = _keep(table, np.arange(len(table)) < len(table) - 1).noting(note)
    return table


def is_sentence(cell: str) -> bool:
    return len(cell.split()) > 1 and is_word(cell)


def _keep(table: Table, keep: np.ndarray) -> Table:
    if keep.all():
        return table
    assert table.row_numbers is not None
    cells = {name: column.filter(keep) for name, column in table.cells.items()}
    return replace(table, cells=cells, row_numbers=table.row_numbers[keep])


def _repeats_header(table: Table) -> np.ndarray:
    """(n,) true where a header starts again, as in files joined with `cat`."""
    named = [name for name in table.cells if not name.startswith("Unnamed")]
    repeats = np.full(len(table), table.has_header and len(named) > 1)
    for name in named[:_PROBED_COLUMNS]:
        column = table.cells[name]
        repeats &= is_text(column) and pc.equal(column, name).fill_null(False).to_numpy()
    return repeats


def _ends_in_footnote(table: Table) -> bool:
    cells = (cell_text(column[-1].as_py()) for column in table.cells.values())
    return len(table.cells) > 2 and is_sentence(next(cells)) and not any(cells)


def _ends_in_summary(table: Table, options: ReadOptions) -> bool:
    captions = [
        last
        for column in filter(is_text, table.cells.values())
        if (_TOTAL.fullmatch(last := fold(column[-1].as_py() or "")) or _MEAN.fullmatch(last))
        and np.sum(as_text(column) == column[-1].as_py().strip()) == 1
    ]
    if any(map(_TOTAL.fullmatch, captions)):
        return True
    probe = replace(table, cells=dict(islice(table.cells.items(), _PROBED_COLUMNS)))
    numbers = numeric_columns(probe, options.decimal.replace("auto", "point"))
    columns = [column.to_numpy().astype(float) for column in numbers.values()]
    figures = [(np.nan_to_num(values[:-1]), values[-1]) for values in columns]
    if captions:
        agree = [not abs(last - above.mean()) > 0.05 * above.std() for above, last in figures]
        return 2 * sum(agree) > len(agree)
    # Without a caption, it is a total only if the figures add up, and not by chance as 1 + 1 can.
    agree = [
        bool(np.count_nonzero(above) > 2 and np.isclose(above.sum(), last, rtol=1e-6, atol=0))
        for above, last in figures
        if abs(last) > 0
    ]
    return sum(agree) >= max(2, len(agree) - 1)
