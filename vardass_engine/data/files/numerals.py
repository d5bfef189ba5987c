"""Numbers as people type them: decimal commas, thousands marks, other minus signs."""

import re
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from vardass_engine.data.files.names import fold
from vardass_engine.data.files.table import Table, is_numeric, is_text
from vardass_engine.errors import ChoiceNeededError

SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?")
MISSING = (
    *("", "na", "n/a", "nan", "null", "none", "<na>", "?", "-", "--", "inf", "-inf", "infinity"),
    *SPREADSHEET_ERRORS,
)


def _grammar(mark: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+)"
    return rf"^[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?$"


_GRAMMARS = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}
_EITHER = re.compile("|".join(_GRAMMARS.values()))
_RESPELLINGS = (
    ("[−–]", "-"),
    (r"^(?:tensor|np\.\w+)\(([^,]*).*\)$", r"\1"),  # as Python prints them
    (r"^\[ *(.*\d\.?) *\]$", r"\1"),
    (r"^\((.*)\)$", r"-\1"),  # negatives as accountants write them
    (r"^(.*\d)-$", r"-\1"),
    (r"^[$€£] ?| ?[$€£%]$", ""),
    ("^true$", "1"),
    ("^false$", "0"),
)
_WITH_UNIT = re.compile(r"[-+]?\d+([.,]\d+ ?| )([^\d\s.,:+-][^\s]{0,7})")


def is_number(cell: str) -> bool:
    cell = fold(cell)
    if _EITHER.match(cell):
        return True
    for pattern, replacement in _RESPELLINGS:
        cell = re.sub(pattern, replacement, cell)
    return bool(_EITHER.match(cell))


def is_word(cell: str) -> bool:
    return fold(cell) not in MISSING and not is_number(cell)


def numeric_columns(table: Table, decimal: str = "auto") -> dict[str, pa.ChunkedArray]:
    """The columns that are mostly numbers, with null in each cell that is not one.

    "Mostly", so that a bad cell is reported rather than turning its whole column into text.
    """
    numbers, typed = {}, {}
    for name, column in table.cells.items():
        if is_text(column) and table.aliases.get(name) == "id":
            continue  # the format itself says that these are names
        if is_numeric(column):
            numbers[name] = column
        elif pa.types.is_boolean(column.type):
            numbers[name] = column.cast(pa.uint8())
        elif is_text(column) and _mostly_numbers(column := _without_unit(column)):
            typed[name] = column
    numbers |= _parse(table.file, typed, decimal)
    return {name: numbers[name] for name in table.cells if name in numbers}


def unclear_mark(file: str, cell: str) -> ChoiceNeededError:
    return ChoiceNeededError(
        f"{file}: {cell} could have a decimal mark or a thousands mark. "
        "Say which decimal mark the file uses.",
        "decimal",
        list(_GRAMMARS),
    )


def _sample(column: pa.ChunkedArray) -> list[str]:
    return [cell or "" for cell in column[:: max(1, len(column) // 100)].to_pylist()]


def _without_unit(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """ "2.5 kg" gives "2.5". A cell in a rarer unit keeps it, and is reported as a bad cell."""
    cells = [cell for cell in _sample(column) if cell and not is_number(cell)]
    matches = [match for match in map(_WITH_UNIT.fullmatch, cells) if match]
    units = Counter(match[2] for match in matches)
    is_coded = len(units) > 1 and all(match[1] == " " for match in matches)  # "1 cat", "2 dog"
    if len(matches) * 2 <= len(cells) or is_coded:
        return column
    unit = re.escape(units.most_common(1)[0][0])
    return pc.replace_substring_regex(column, rf"(\d) ?{unit}$", r"\1")


def _mostly_numbers(column: pa.ChunkedArray) -> bool:
    cells = _sample(column)
    words, numbers = sum(map(is_word, cells)), sum(map(is_number, cells))
    return numbers >= words  # a column of gaps alone counts, and is judged by its caller


def _parse(
    file: str, columns: dict[str, pa.ChunkedArray], decimal: str
) -> dict[str, pa.ChunkedArray]:
    """A column's own cells settle its decimal mark; failing that, the rest of the file does."""
    columns = {name: _respell(column) for name, column in columns.items()}
    marks = {name: _evident_mark(column) for name, column in columns.items()}
    in_file = {mark for mark in marks.values() if mark}
    parsed = {}
    for name, column in columns.items():
        mark = marks[name] if decimal == "auto" else decimal
        if mark is None and len(in_file) == 1:
            (mark,) = in_file
        if mark is None:
            unclear = column.filter(
                pc.match_substring_regex(column, r"\d[.,]\d" if in_file else r"\d,\d")
            )
            if len(unclear):
                raise unclear_mark(file, f"{unclear[0].as_py()!r} in column {name!r}")
        parsed[name] = _to_float(column, mark or "point")
    return parsed


def _respell(column: pa.ChunkedArray) -> pa.ChunkedArray:
    column = pc.utf8_lower(pc.utf8_trim_whitespace(column))
    if pc.any(pc.match_substring_regex(column, r"[^-\d.,e+]|-$")).as_py():
        column = pc.utf8_normalize(column, "NFKC")
        for pattern, replacement in _RESPELLINGS:
            column = pc.replace_substring_regex(column, pattern, replacement)
    return column


def _evident_mark(column: pa.ChunkedArray) -> str | None:
    point, comma = (
        pc.sum(pc.match_substring_regex(column, grammar), min_count=0).as_py()
        for grammar in _GRAMMARS.values()
    )
    return None if point == comma else "point" if point > comma else "comma"


def _to_float(column: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    column = pc.if_else(pc.match_substring_regex(column, _GRAMMARS[mark]), column, None)
    for thousands in ("," if mark == "point" else ".", " ", "'", "’"):
        column = pc.replace_substring(column, thousands, "")
    return pc.replace_substring(column, ",", ".").cast(pa.float64())
