"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from vardass_engine.data.files.numerals import is_number
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.layout import HEAD_ROWS, Layout, build_table, find_layout
from vardass_engine.data.files.readers.text import open_text
from vardass_engine.data.files.readers.vectors import unpack_vectors
from vardass_engine.data.files.table import Table
from vardass_engine.errors import InputError

# The comma is last because it is also a decimal mark.
_SEPARATORS = ("\t", ";", "|", ",")
# No leading zeros or long digit strings: those are ids, which a float would spoil.
_PLAIN_NUMBER = re.compile(r"(-?(0|[1-9]\d{0,14})(\.\d*)?([eE][-+]?\d+)?)?")
_COMMA_NUMBER = re.compile(r"-?[\d. ]*\d,\d+")
_BATCH_CELLS = 1_000_000

_Body = tuple[list[pa.ChunkedArray], np.ndarray]  # the columns, and each row's number


def read(path: Path, options: ReadOptions) -> list[Table]:
    csv.field_size_limit(2**31 - 1)  # one cell may hold a whole vector
    with open_text(path, options) as file:
        lines = list(islice(file, HEAD_ROWS))
    separator = _find_separator(lines)
    with open_text(path, options) as file:
        head = list(islice(_split(file, separator), HEAD_ROWS))
    layout = find_layout(path.name, head, options.header)
    sample = [row for row in head[layout.start :] if any(row)]
    if not sample:
        raise InputError(f"{path.name} has a header but no data rows.")
    width = Counter(map(len, sample)).most_common(1)[0][0]
    if layout.header is not None:
        if len(layout.header) == width - 1 and any(row[-1] for row in sample):
            layout = Layout(layout.start, ["", *layout.header], layout.skipped)  # R's row names
        width = max(at for at, name in enumerate(layout.header or ()) if name.strip()) + 1
        width = max(width, min(len(layout.header or ()), len(sample[0])))
    body = _read_regular(path, options, separator, layout.start, sample, width)
    body = body or _read_by_row(path, options, separator, layout.start, width)
    return [unpack_vectors(build_table(path.name, layout, *body, options), options)]


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip().removeprefix("# ") for line in lines)
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        yield [cell.strip() for cell in row]


def _find_separator(lines: list[str]) -> str:
    """The separator that splits the most rows into the same number of cells."""
    lines = [line for line in lines if line.strip()]

    def agreement(separator: str) -> int:
        widths = Counter(len(row) for row in _split(lines, separator) if len(row) > 1)
        return max(widths.values(), default=0)

    best = max(_SEPARATORS, key=agreement)
    words = lines[-1].split() if lines else []
    if agreement(best) * 2 < agreement(" ") and sum(map(is_number, words)) * 2 >= len(words):
        return " "
    return best if agreement(best) * 3 >= len(lines) else "\t"  # else a single column


def _read_regular(
    path: Path,
    options: ReadOptions,
    separator: str,
    start: int,
    sample: list[list[str]],
    width: int,
) -> _Body | None:
    """Parse in parallel, straight to numbers. None if the rest is unlike the first rows."""
    if separator == " " or any(len(row) != width for row in sample):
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
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""]),
        )
    except pa.ArrowInvalid:
        return None
    texts = [column for column, is_plain in zip(table.columns, plain, strict=True) if not is_plain]
    if any(pc.any(pc.match_substring_regex(text, r"^\s|\s$|\n")).as_py() for text in texts):
        return None  # padded or multi-line cells may hide quotes
    return table.columns, np.arange(len(table)) + start + 1


def _read_by_row(path: Path, options: ReadOptions, separator: str, start: int, width: int) -> _Body:
    """Every cell as text, so that a fault can be named by its row."""
    numbers: list[int] = []
    batches = []
    with open_text(path, options) as file:
        rows = _checked(
            path.name, islice(enumerate(_split(file, separator), 1), start, None), width
        )
        while batch := list(islice(rows, _BATCH_CELLS // width + 1)):
            numbers += [number for number, _ in batch]
            batches.append(
                [pa.array(cells) for cells in zip(*(row for _, row in batch), strict=True)]
            )
    return [pa.chunked_array(chunks) for chunks in zip(*batches, strict=True)], np.array(numbers)


def _checked(
    file: str, rows: Iterator[tuple[int, list[str]]], width: int
) -> Iterator[tuple[int, list[str]]]:
    for number, row in rows:
        if not any(row) or (len(row) != width and row[0].startswith(("#", "```"))):
            continue
        if len(row) < width or any(row[width:]):
            cut_off = len(row) < width and not any(any(later) for _, later in rows)
            raise InputError(
                f"{file}: row {number} has {len(row):,} cells where the table has {width:,}"
                + (". The file looks truncated, or ends in a footnote." if cut_off else ".")
            )
        yield number, row[:width]
