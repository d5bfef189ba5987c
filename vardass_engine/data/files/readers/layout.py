"""Finding the table on a sheet or in a text file: titles above it, and a header or none."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from vardass_engine.data.files.names import counted, fold, is_usual, tidy
from vardass_engine.data.files.numerals import is_number, is_word
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.margins import only_data_rows
from vardass_engine.data.files.table import (
    Table,
    is_filled,
    position_name,
)
from vardass_engine.errors import ChoiceNeededError, InputError

HEAD_ROWS = 60
_PROBED_COLUMNS = 24  # from each end: enough to tell names from numbers, however wide the table


@dataclass(frozen=True)
class Layout:
    start: int  # rows before the data
    header: list[str] | None
    skipped: int  # filled rows before the data, other than the header


def find_layout(file: str, head: list[list[str]], header: str) -> Layout:
    """Where the data starts, from the file's first rows as text."""
    filled = {index: row for index, row in enumerate(head) if any(map(str.strip, row))}
    if not filled:
        raise InputError(f"{file} is empty.")
    width = max(map(len, filled.values()))
    probed = [at for at in range(width) if min(at, width - 1 - at) < _PROBED_COLUMNS]
    rows = {
        index: [tidy(row[at]) if at < len(row) else "" for at in probed]
        for index, row in filled.items()
    }
    body = list(rows.values())[len(rows) // 2 :]
    numeric = [
        at
        for at, cells in enumerate(zip(*body, strict=True))
        if sum(map(is_number, cells)) > sum(map(is_word, cells))
    ]
    usual_size = int(np.median([_size(row) for row in body]))

    def is_title(row: list[str]) -> bool:
        has_data = any(is_number(row[at]) for at in numeric) and not is_word(row[0])
        return (row[0].startswith("#") and _size(row) < usual_size) or (
            _size(row) <= usual_size / 2 and not has_data
        )

    candidates = [index for index, row in rows.items() if not is_title(row)] or list(rows)
    if header == "auto":
        below = [rows[index] for index in candidates]
        count = _count_heading_rows(file, below, numeric)
    else:
        count = int(header == "yes")
    if count == 0:
        return Layout(candidates[0], None, list(rows).index(candidates[0]))
    # Of group names, column names and units, the column names are the most varied.
    names = max(candidates[:count], key=lambda index: len(set(rows[index]) - {""}))
    last = candidates[count - 1]
    while (following := rows.get(last + 1)) and _is_units(following, numeric):
        last += 1
    return Layout(last + 1, head[names], sum(index <= last for index in rows) - 1)


def _size(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_units(row: list[str], numeric: list[int]) -> bool:
    cells = [row[at] for at in numeric]
    if any(map(is_number, cells)) or (len(numeric) == 1 and all(row)):  # data, if with a bad cell
        return False
    return any(cell == "-" or is_word(cell) for cell in cells)


def _count_heading_rows(file: str, rows: list[list[str]], numeric: list[int]) -> int:
    first, *rest = rows
    unrepeated = [
        cell for at, cell in enumerate(first) if all(fold(row[at]) != fold(cell) for row in rest)
    ]
    has_usual_name = any(
        is_usual(cell) and fold(cell) not in ("source", "target") for cell in unrepeated
    )
    if not numeric:
        return int(has_usual_name or len(unrepeated) == len(first) > 1)
    count = 0
    for row in rows:
        cells = [row[at] for at in numeric]
        if any(map(is_number, cells)) or not any(map(is_word, cells)):
            break
        count += 1
    if count:
        # A lone word under the header is a bad cell; units come in several columns at once.
        return count if len(numeric) > 1 else 1
    words = [first[at] for at in numeric if is_word(first[at])]
    if has_usual_name or len(words) > len(numeric) / 2:
        return 1
    if _is_scale(first, numeric) and not (rest and _is_scale(rest[0], numeric)):
        return 1
    counts_from_one = [first[at] for at in numeric] == [str(at + 1) for at in range(len(numeric))]
    if (
        counts_from_one
        and len(numeric) > 2
        and rest
        and all("." in row[numeric[0]] for row in rest)
    ):
        return 1
    if words:
        raise ChoiceNeededError(
            f"{file}: the first row mixes numbers with text such as {words[0]!r}. "
            "Say whether it is a header.",
            "header",
            ("yes", "no"),
        )
    return 0


def _is_scale(row: list[str], numeric: list[int]) -> bool:
    """Column names that are numbers: pandas' 0, 1, 2, … or a spectrum's wavelengths."""
    cells = [row[at] for at in numeric if is_number(row[at])][: _PROBED_COLUMNS - 4]
    if len(cells) >= 2 and cells == [str(at) for at in range(len(cells))]:
        return True
    if len(cells) < 8 or not all(cell.replace(".", "", 1).isdecimal() for cell in cells):
        return False
    steps = [float(right) - float(left) for left, right in pairwise(cells)]
    return bool(steps[0] and np.allclose(steps, steps[0], rtol=0.2))


def build_table(
    file: str,
    layout: Layout,
    columns: list[pa.ChunkedArray],
    row_numbers: np.ndarray,
    options: ReadOptions,
) -> Table:
    """Name the columns, and leave out empty rows, unnamed empty columns and summary rows."""
    header = [tidy(name) for name in layout.header or ()]
    header += [""] * (len(columns) - len(header))
    if header:
        header[0] = header[0].removeprefix("# ")  # as numpy.savetxt writes it
    kept = [
        (name, column)
        for name, column in zip(header, columns, strict=False)
        if name or is_filled(column).any()
    ]
    names = [name for name, _ in kept]
    # pandas numbers the columns of a bare array, which says no more than having no header.
    has_header = layout.header is not None and names != [str(at) for at in range(len(names))]
    names = unique_names(names) if layout.header else list(map(position_name, range(len(names))))
    cells = {name: column for name, (_, column) in zip(names, kept, strict=True)}
    table = Table(file, cells, has_header=has_header, row_numbers=row_numbers)
    if not len(table):
        raise InputError(f"{file} has no data rows.")
    if layout.skipped:
        table = table.noting(
            f"skipped {counted(layout.skipped, 'row')} of titles or units above the data."
        )
    return only_data_rows(table, options)


def unique_names(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for at, name in enumerate(names):
        name = tidy(name) or ("Unnamed: 0" if at == 0 else position_name(at))
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique
