"""Splitting lines of text into cells, and finding what separates them."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from vardass_engine import limits
from vardass_engine.data.files.numerals import is_number
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.layout import HEAD_ROWS
from vardass_engine.data.files.readers.text import open_text

# The comma is last because it is also a decimal mark.
_SEPARATORS = ("\t", ";", "|", ",")
Rows = list[list[str]]


def split_lines(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        yield [cell.strip() for cell in row]


def _narrow_lines(file: str, lines: Iterable[str], separator: str) -> Iterator[str]:
    for line in lines:
        if separator != " ":  # spaces also pad
            limits.require_at_most(file, line.count(separator) + 1, limits.COLUMNS, "columns")
        yield line


def find_separator(path: Path, options: ReadOptions) -> tuple[str, Rows]:
    """The separator that splits the most rows into equally many cells, and the first rows."""
    heads, agreement = {}, {}
    for separator in (*_SEPARATORS, " "):
        with open_text(path, options) as file:
            lines = _narrow_lines(path.name, file, separator)
            heads[separator] = list(islice(split_lines(lines, separator), HEAD_ROWS))
        widths = [len(row) for row in heads[separator] if any(row) and row[0] != "#"]
        counts = Counter(width for width in widths if width > 1)
        agreement[separator] = max(counts.values(), default=0) / max(len(widths), 1)
    best = max(_SEPARATORS, key=agreement.__getitem__)
    if agreement[" "] > 2 * agreement[best]:
        words = next(filter(any, reversed(heads[" "])))
        if 2 * sum(map(is_number, words)) >= len(words):
            return " ", heads[" "]
    best = best if 3 * agreement[best] >= 1 else "\t"  # else a single column
    return best, heads[best]
