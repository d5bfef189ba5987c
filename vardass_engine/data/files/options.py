"""The user's corrections to how files are read. Flags and widgets are generated from these."""

from dataclasses import dataclass, field
from typing import Any, Literal

from vardass_engine.errors import require_known

NONE = "none"  # as a label, domain or id column: the file has no such column


def _option(default: Any, help: str, *choices: str) -> Any:
    return field(
        default=default, metadata={"help": help} | ({"choices": choices} if choices else {})
    )


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is left unset is recognised from the file. Names match in any letter case."""

    label_column: str | None = _option(None, f"Column or array of class labels, or '{NONE}'.")
    domain_column: str | None = _option(None, f"Column naming each row's domain, or '{NONE}'.")
    id_column: str | None = _option(None, f"Column that identifies each row, or '{NONE}'.")
    feature_columns: tuple[str, ...] = _option((), "Use exactly these columns as features.")
    ignore_columns: tuple[str, ...] = _option((), "Leave these columns out.")
    array: str | None = _option(None, "Array, obsm entry, vector column or sheet of features.")
    source_domains: tuple[str, ...] = _option((), "Domains to pool as the source.")
    target_domains: tuple[str, ...] = _option((), "Domains to pool as the target.")
    bad_cells: Literal["refuse", "drop", "fill"] = _option(
        "refuse",
        "For a blank or non-numeric feature: refuse, drop its row, or fill in the column's mean.",
        *("refuse", "drop", "fill"),
    )
    header: Literal["auto", "yes", "no"] = _option(
        "auto", "Whether a table starts with column names.", "auto", "yes", "no"
    )
    decimal: Literal["auto", "point", "comma"] = _option(
        "auto", "The decimal mark of numbers written as text.", "auto", "point", "comma"
    )
    samples_in: Literal["auto", "rows", "columns"] = _option(
        "auto", "Whether an array's samples are its rows or columns.", "auto", "rows", "columns"
    )
    encoding: str = _option("utf-8", "Encoding of text files, such as cp1252 or utf-16.")

    def __post_init__(self) -> None:
        for name, option in self.__dataclass_fields__.items():
            if "choices" in option.metadata:
                require_known(
                    name.replace("_", " "), getattr(self, name), option.metadata["choices"]
                )
