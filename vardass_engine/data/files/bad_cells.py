"""Features that are blank or not finite numbers: named, and dropped or filled if the user says."""

import numpy as np

from vardass_engine.data.files.names import counted
from vardass_engine.data.files.table import Matrix, Table, cell_text
from vardass_engine.data.files.threads import in_threads
from vardass_engine.errors import ChoiceNeededError, InputError

_BLOCK_BYTES = 2**20


def repair(
    matrix: Matrix, table: Table, columns: list[str], remedy: str
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The features, an (n,) mask of the rows to keep, and notes.

    `columns` are the table's cells that the matrix was made of, if it was.
    """
    values, every_row = matrix.values, np.ones(len(table), bool)
    if _surely_finite(values) or not (bad := ~np.isfinite(values)).any():
        return values, every_row, []
    row, at = divmod(int(bad.argmax()), bad.shape[1])
    names = columns or matrix.names()
    place = f"row {table.row_number(row)}, {_phrase(names[at])}"
    cells = counted(int(bad.sum()), "blank or non-numeric cell")
    if remedy == "refuse":
        cell = table.cells[names[at]][row].as_py() if columns else values[row, at]
        found = "is blank" if cell in (None, "") else f"holds {cell_text(cell) or 'NaN'!r}"
        raise ChoiceNeededError(
            f"{table.file}: {place} {found}, where a finite number is needed ({cells} in all). "
            "Drop the rows that have one, or fill each with its column's mean.",
            "bad_cells",
            ("drop", "fill"),
        )
    if (empty := bad.all(axis=0)).any():
        name = names[int(empty.argmax())]
        message = f"{table.file}: {_phrase(name)} has no numbers at all. Ignore that column."
        raise ChoiceNeededError(message, "ignore_columns", np.array(names)[empty].tolist())
    if remedy == "drop":
        keep = ~bad.any(axis=1)
        if not keep.any():
            raise InputError(f"{table.file}: every row has a bad cell, so none would be left.")
        dropped = counted(int((~keep).sum()), "row")
        return values, keep, [f"{table.file}: dropped {dropped} with {cells}, first at {place}."]
    means = values.mean(axis=0, where=~bad, dtype=np.float64).astype(values.dtype)
    note = f"{table.file}: filled {cells} with the column's mean, first at {place}."
    return np.where(bad, means, values), every_row, [note]


def _surely_finite(values: np.ndarray) -> bool:
    """One pass at memory speed: a sum of squares is finite only if every term is."""
    if values.dtype.kind != "f":
        return True
    lines = values.T if values.strides[0] < values.strides[1] else values
    # In blocks, so that a matrix with gaps in memory is never copied whole.
    blocks = np.array_split(lines, values.nbytes // _BLOCK_BYTES + 1)

    def is_finite(block: np.ndarray) -> bool:
        flat = block.ravel()
        with np.errstate(all="ignore"):
            return bool(np.isfinite(flat if flat.itemsize < 4 else np.dot(flat, flat)).all())

    return all(in_threads(lambda share: all(is_finite(blocks[at]) for at in share), len(blocks)))


def _phrase(name: str) -> str:
    return name if name.startswith("column ") else f"column {name!r}"
