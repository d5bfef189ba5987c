"""What every reader hands over: a file's rows, before anyone decides what the columns mean."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vardass_engine import limits
from vardass_engine.data.domain import Column
from vardass_engine.data.files.names import key


@dataclass(frozen=True, eq=False)
class Matrix:
    """Features that the file already holds as one block."""

    name: str
    values: np.ndarray  # (n, d)
    column_names: tuple[str, ...] | None = None
    transposed: bool = False
    open_ended: bool = False  # libsvm leaves zeros out, so one file doesn't show the width

    def names(self) -> tuple[str, ...]:
        return self.column_names or tuple(map(position_name, range(self.values.shape[1])))


@dataclass(frozen=True, eq=False)
class Table:
    file: str
    cells: dict[str, pa.ChunkedArray]
    matrix: Matrix | None = None
    has_header: bool = True
    row_numbers: np.ndarray | None = None  # (n,) as an editor shows them, where not 1…n
    domain: str | None = None  # where one file holds a table for each domain
    aliases: dict[str, str] = field(default_factory=dict)  # `Y_src` means `y`
    unused: tuple[Column, ...] = ()
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        if self.matrix is not None:
            return len(self.matrix.values)
        return len(next(iter(self.cells.values()), ()))

    def meaning(self, column: str) -> str:
        return self.aliases.get(column) or key(column)

    def identities(self) -> dict[str, str]:
        """What another table knows each column by: its meaning, unless two share it."""
        meanings = {name: self.meaning(name) for name in self.cells}
        uses = Counter(meanings.values())
        return {name: word if uses[word] == 1 else name for name, word in meanings.items()}

    def row_number(self, row: int) -> int:
        return int(row + 1 if self.row_numbers is None else self.row_numbers[row])

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, f"{self.file}: {note}"))


def position_name(index: int) -> str:
    return f"column {index + 1}"


def as_column(values: np.ndarray | list) -> pa.ChunkedArray:
    if isinstance(values, np.ndarray) and not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    return pa.chunked_array(pa.table({"values": values})["values"])


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def is_numeric(column: pa.ChunkedArray) -> bool:
    return pa.types.is_floating(column.type) or pa.types.is_integer(column.type)


def is_filled(column: pa.ChunkedArray) -> np.ndarray:
    filled = pc.not_equal(column, "") if is_text(column) else pc.is_valid(column)
    return pc.fill_null(filled, False).to_numpy()


def as_text(column: pa.ChunkedArray) -> np.ndarray:
    """(n,) str, blank where a cell is missing; 12.0 is written 12."""
    if is_text(column) or pa.types.is_integer(column.type):
        texts = pc.utf8_trim_whitespace(column.cast(pa.large_string())).fill_null("")
        longest = pc.max(pc.utf8_length(texts)).as_py()  # so that NumPy needn't measure
        _require_room_for_text(len(texts), longest or 1)
        return texts.to_numpy().astype(f"U{longest or 1}")
    encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    distinct = [cell_text(value) for value in encoded.dictionary.to_pylist()]
    return fixed_width(distinct, encoded.indices.to_numpy())


def fixed_width(texts: Sequence[str] | np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """The texts as an array of str, or the one at each position in `rows`."""
    every = texts.ravel() if isinstance(texts, np.ndarray) else texts
    _require_room_for_text(len(every if rows is None else rows), max(map(len, every), default=1))
    values = np.array(texts, dtype=str)
    return values if rows is None else values.take(rows)


def _require_room_for_text(rows: int, longest: int) -> None:
    """NumPy gives every row the room of the longest."""
    what = f"A column of {rows:,} rows, in which one text has {longest:,} characters,"
    limits.require_memory(what, 4 * rows * longest)


def cell_text(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value).strip()
