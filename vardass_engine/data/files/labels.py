"""Class labels in one spelling, so that the same class is the same string on both sides."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from vardass_engine import limits
from vardass_engine.data.domain import UNLABELLED, Dataset, Domain
from vardass_engine.data.files.names import counted, fold, listing, tidy
from vardass_engine.data.files.numerals import SPREADSHEET_ERRORS
from vardass_engine.data.files.options import NONE
from vardass_engine.data.files.table import cell_text, fixed_width
from vardass_engine.errors import ChoiceNeededError

_MISSING = ("nan", "na", "n/a", "<na>", "null", "?", *SPREADSHEET_ERRORS)
_NUMBER = re.compile(r"[-+]?\d{1,15}(\.\d*|,0{1,2})?(e[-+]?\d{1,2})?", re.IGNORECASE)


def canonical(value: object) -> str:
    """1, 1.0 and " 1 " are all "1"."""
    text = tidy(cell_text(value)).replace("−", "-")
    return cell_text(float(text.replace(",", "."))) if _NUMBER.fullmatch(text) else text


def read_categories(column: pa.ChunkedArray, missing: tuple[str, ...] = _MISSING) -> np.ndarray:
    """(n,) str of canonical values, blank where one is missing."""
    encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    values = [canonical(value) for value in encoded.dictionary.to_pylist()]
    values = [UNLABELLED if value.casefold() in missing else value for value in values]
    return fixed_width(values, encoded.indices.to_numpy())


def is_one_hot(matrix: np.ndarray) -> bool:
    """Rows of zeros are allowed: they are the unlabelled ones."""
    if matrix.ndim != 2 or min(matrix.shape) < 2 or matrix.dtype.kind not in "biuf":
        return False
    return all(
        ((rows == 0) | (rows == 1)).all() and (rows.sum(axis=1) <= 1).all()
        for rows in (matrix[:2], matrix)
    ) and bool(matrix.any())


def decode_one_hot(matrix: np.ndarray, classes: list[str] | None = None) -> np.ndarray:
    names = np.array(classes or range(matrix.shape[1])).astype(str)
    return np.where(matrix.any(axis=1), names[matrix.argmax(axis=1)], UNLABELLED)


def harmonise(dataset: Dataset) -> Dataset:
    """Merge spellings that differ in case, mark the target's −1 as missing, and note the gaps."""
    found = {side: _distinct(domain.labels) for side, domain in dataset.domains.items()}
    for side, labels in found.items():
        if len(labels) > limits.CLASSES:
            raise ChoiceNeededError(
                f"The {side} has {len(labels):,} classes, and the limit is {limits.CLASSES:,}. "
                f"Choose another label column, or {NONE!r} to explore the rows.",
                "label_column",
                [*(column.name for column in dataset.columns if column.role == "metadata"), NONE],
            )
    spellings: dict[str, str] = {}
    domains, classes, notes = {}, {}, []
    for side, domain in dataset.domains.items():
        names = {label: spellings.setdefault(_caseless(label), label) for label in found[side]}
        if merged := [label for label, name in names.items() if label != name]:
            notes.append(
                f"Labels that differ only in letter case are one class: {listing(merged)}."
            )
        if side == "target" and "-1" in names and not _minus_one_is_a_class(found):
            names["-1"] = UNLABELLED
        classes[side] = set(names.values()) - {UNLABELLED}
        domains[side] = _relabel(domain, names) if classes[side] else replace(domain, labels=None)
        if not classes[side]:
            notes.append(f"The {side} has no labels.")
        elif len(classes[side]) == 1:
            notes.append(f"The {side} has only one class, {listing(list(classes[side]))}.")
        if classes[side] and UNLABELLED in names.values():
            unlabelled = int(np.sum(domains[side].labels == UNLABELLED))
            notes.append(f"The {side} has {counted(unlabelled, 'row')} without a label.")
    notes += _compare(classes["source"], classes.get("target", set()))
    return replace(
        dataset,
        source=domains["source"],
        target=domains.get("target"),
        notes=(*dataset.notes, *notes),
    )


def _distinct(labels: np.ndarray | None) -> list[str]:
    """In order of appearance. Hashing the raw bytes spares making a string for each row."""
    if labels is None:
        return []
    buffers = [None, pa.py_buffer(np.ascontiguousarray(labels))]
    rows = pa.Array.from_buffers(pa.binary(labels.itemsize), len(labels), buffers)
    return np.frombuffer(b"".join(rows.unique().to_pylist()), labels.dtype).tolist()


def _caseless(label: str) -> str:
    """Single letters keep their case: in character recognition, `a` and `A` are two classes."""
    return label if len(label) == 1 else fold(label)


def _minus_one_is_a_class(found: dict[str, list[str]]) -> bool:
    source = set(found["source"]) - {UNLABELLED}
    return "-1" in source if source else set(found["target"]) == {"-1", "1"}


def _relabel(domain: Domain, names: dict[str, str]) -> Domain:
    if all(label == name for label, name in names.items()):
        return domain
    assert domain.labels is not None
    return replace(domain, labels=np.array([names[label] for label in domain.labels.tolist()]))


def _compare(source: set[str], target: set[str]) -> list[str]:
    if not source or not target or source == target:
        return []
    notes = [
        f"Classes found only in the {side}: {listing(sorted(only))}."
        for side, only in (("source", source - target), ("target", target - source))
        if only
    ]
    if all(label.isdecimal() for label in source | target) and any(
        {str(int(label) + shift) for label in source} == target for shift in (-1, 1)
    ):
        notes.append("The two sides' classes are off by one: check that both count from 0 or 1.")
    return notes
