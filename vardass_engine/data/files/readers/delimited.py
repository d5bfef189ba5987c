"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from vardass_engine import limits
from vardass_engine.data.files.names import counted
from vardass_engine.data.files.numerals import is_number, unclear_mark
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.layout import Layout, build_table, find_layout
from vardass_engine.data.files.readers.margins import is_sentence
from vardass_engine.data.files.readers.separators import Rows, find_separator, split_lines
from vardass_engine.data.files.readers.text import count_lines, is_gzipped, open_text
from vardass_engine.data.files.readers.vectors import unpack_vectors
from vardass_engine.data.files.table import Table
from vardass_engine.errors import InputError

# No leading zeros or long digit strings: those are ids, which a float would spoil.
_PLAIN_NUMBER = re.compile(r"(-?(0|[1-9]\d{0,14})(\.\d*)?([eE][-+]?\d+)?)?")
_COMMA_NUMBER = re.compile(r"-?[\d. ]*\d,\d+")
_MARKED_NUMBER = re.compile(r"-?[\d.]*[.,]\d+")
_GROUPED_NUMBER = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_BATCH_CELLS = 1_000_000

_Body = tuple[list[pa.ChunkedArray], np.ndarray]  # the columns, and each row's number


def read(path: Path, options: ReadOptions) -> list[Table]:
    csv.field_size_limit(2**31 - 1)  # one cell may hold a whole vector
    # A cell takes a byte of text or more, so a small file's numbers fit without a count.
    is_small = not is_gzipped(path) and 8 * path.stat().st_size < limits.memory()
    lines = 0 if is_small else count_lines(path)
    separator, head = find_separator(path, options)
    layout = find_layout(path.name, _without_comments(head), options.header)
    sample = [row for row in head[layout.start :] if any(row)]
    if not sample:
        raise InputError(f"{path.name} has a header but no data rows.")
    width = _usual_width(sample)
    if (header := layout.header) is not None:
        if len(header) == width - 1 and any(row[-1] for row in sample):  # R's row names
            layout = replace(layout, header=(header := ["", *header]))
        named = max(at for at, name in enumerate(header) if name) + 1
        width = max(named, min(len(header), len(sample[0])))
    if separator == ";" and options.decimal == "auto":
        _require_clear_points(path.name, sample)
    limits.require_table(path.name, lines, width)
    if (body := _read_regular(path, options, separator, layout.start, sample, width)) is None:
        limits.require_table(path.name, lines or count_lines(path), width)  # short rows are padded
        body = _read_by_row(path, options, separator, layout, sample, width)
    return [unpack_vectors(build_table(path.name, layout, *body, options), options)]


def _usual_width(rows: Rows) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0


def _without_comments(head: Rows) -> Rows:
    """A line after `#` is a comment, unless it has a name for each column, as from savetxt."""
    width = _usual_width([row for row in head if any(row) and not row[0].startswith("#")])

    def uncommented(row: list[str]) -> list[str]:
        if not row or not row[0].startswith("#"):
            return row
        if row[0] == "#" and len(row) == width + 1:
            return row[1:]
        return row if len(row) == width else []

    return list(map(uncommented, head))


def _require_clear_points(file: str, sample: Rows) -> None:
    """Where semicolons separate, 1.500 is as likely to be 1500 as 1.5."""
    marked = [cell for row in sample for cell in row if _MARKED_NUMBER.fullmatch(cell)]
    if marked and all(map(_GROUPED_NUMBER.fullmatch, marked)):
        raise unclear_mark(file, repr(marked[0]))


def _read_regular(
    path: Path,
    options: ReadOptions,
    separator: str,
    start: int,
    sample: Rows,
    width: int,
) -> _Body | None:
    """Parse in parallel, straight to numbers. None if the rest is unlike the first rows."""
    if any(len(row) != width for row in sample):
        return None
    columns = list(zip(*sample, strict=True))
    plain = [any(cells) and all(map(_PLAIN_NUMBER.fullmatch, cells)) for cells in columns]
    others = (
        cell
        for cells, is_plain in zip(columns, plain, strict=True)
        if not is_plain
        for cell in cells
    )
    if options.decimal == "comma" or any(map(_COMMA_NUMBER.fullmatch, others)):
        plain = [False] * width  # 1.500 may then mean 1500
    types = {
        str(at): pa.float64() if is_plain else pa.string() for at, is_plain in enumerate(plain)
    }
    try:
        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(
                column_names=list(types),
                skip_rows=start,
                block_size=2**24,
                encoding=options.encoding,
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=["", "NA"]),
        )
    except pa.ArrowInvalid:
        return None
    texts = [column for column, is_plain in zip(table.columns, plain, strict=True) if not is_plain]
    if any(pc.any(pc.match_substring_regex(text, r"^\s|\s$|\n")).as_py() for text in texts):
        return None  # padded or multi-line cells may hide quotes
    return table.columns, np.arange(len(table)) + start + 1


def _read_by_row(
    path: Path, options: ReadOptions, separator: str, layout: Layout, sample: Rows, width: int
) -> _Body:
    """Every cell as text, so that a fault can be named by its row."""
    # Hand-typed rows leave out closing remarks. A missing number could have shifted the others.
    least = min(width, *map(len, sample[:-1] or sample))
    if any(is_number(cell) for row in sample for cell in row[least:width]):
        least = width
    numbers: list[int] = []
    batches = []
    with open_text(path, options) as file:
        numbered = islice(enumerate(split_lines(file, separator), 1), layout.start, None)
        rows = _checked(path.name, numbered, least, width)
        while batch := list(islice(rows, _BATCH_CELLS // width + 1)):
            batch_numbers, cells = zip(*batch, strict=True)
            numbers += batch_numbers
            batches.append([pa.array(column) for column in zip(*cells, strict=True)])
    return [pa.chunked_array(chunks) for chunks in zip(*batches, strict=True)], np.array(numbers)


def _checked(
    file: str, rows: Iterator[tuple[int, list[str]]], least: int, width: int
) -> Iterator[tuple[int, list[str]]]:
    for number, row in rows:
        if not any(row) or (len(row) != width and row[0].startswith(("#", "```"))):
            continue
        is_note = len(row) == 1 and is_sentence(row[0])
        if (len(row) < least and not is_note) or any(row[width:]):
            cut_off = len(row) < width and not any(any(later) for _, later in rows)
            raise InputError(
                f"{file}: row {number} has {counted(len(row), 'cell')} where the table has "
                f"{width:,}.{' The file looks truncated.' if cut_off else ''}"
            )
        yield number, row[:width] + [""] * (width - len(row))
