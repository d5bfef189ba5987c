"""The user's corrections to how files are read. Flags and widgets are generated from these."""

import codecs
from dataclasses import dataclass

from vardass_engine.errors import InputError
from vardass_engine.settings import check_settings, setting

NONE = "none"  # as a label, domain or id column: the file has no such column
EVERY = ("*",)  # as the source domains: all rows are one set, whatever their domains


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is left unset is recognised from the file. Names match in any letter case."""

    label_column: str | None = setting(None, f"Column or array of class labels, or '{NONE}'.")
    domain_column: str | None = setting(None, f"Column naming each row's domain, or '{NONE}'.")
    id_column: str | None = setting(None, f"Column that identifies each row, or '{NONE}'.")
    feature_columns: tuple[str, ...] = setting((), "Use exactly these columns as features.")
    ignore_columns: tuple[str, ...] = setting((), "Leave these columns out.")
    array: str | None = setting(None, "Array, obsm entry, vector column or sheet of features.")
    source_domains: tuple[str, ...] = setting((), "Domains to pool as the source.")
    target_domains: tuple[str, ...] = setting((), "Domains to pool as the target.")
    bad_cells: str = setting(
        "refuse",
        "For a blank or non-numeric feature: refuse, drop its row, or fill in the column's mean.",
        ("refuse", "drop", "fill"),
    )
    header: str = setting(
        "auto", "Whether a table starts with column names.", ("auto", "yes", "no")
    )
    decimal: str = setting(
        "auto", "The decimal mark of numbers written as text.", ("auto", "point", "comma")
    )
    samples_in: str = setting(
        "auto", "Whether an array's samples are its rows or columns.", ("auto", "rows", "columns")
    )
    encoding: str = setting("utf-8", "Encoding of text files, such as cp1252 or utf-16.")

    def __post_init__(self) -> None:
        check_settings(self)
        try:
            codecs.lookup(self.encoding)
        except LookupError as error:
            raise InputError(f"Unknown encoding {self.encoding!r}.") from error
