"""Tables as CSV in which a user's text stays text when a spreadsheet opens it."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"(?![-+]?[\d.]+(e[-+]?\d+)?\Z)\s*[-+=@\t\r]", re.IGNORECASE)


def to_csv(table: "pd.DataFrame") -> bytes:
    """UTF-8, with an apostrophe before any text that a spreadsheet would take for a formula."""
    inert = table.copy()
    for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
        if any(map(_FORMULA.match, map(str, column.unique()))):  # far quicker than every cell
            inert[name] = column.map(_inert)
    return inert.rename(columns=_inert).to_csv(index=False, lineterminator="\n").encode()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
