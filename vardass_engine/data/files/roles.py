"""Which columns are features, and which the label, the domain, the id or other metadata.

The user's choices come first, then the roles that the same columns have in the source, then the
usual names, then what the values look like. Numbers that nothing else claims are features.
"""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from vardass_engine.data.domain import Column, Role
from vardass_engine.data.files import names, shapes
from vardass_engine.data.files.options import NONE, ReadOptions
from vardass_engine.data.files.table import Table, as_text
from vardass_engine.errors import ChoiceNeededError

BY_VALUES = "recognised by its values"
_SINGLE: tuple[Role, ...] = ("label", "domain", "id")


def assign_roles(
    table: Table,
    numbers: dict[str, pa.ChunkedArray],
    options: ReadOptions,
    precedent: dict[str, Column] | None = None,
) -> dict[str, Column]:
    """A role for each column. `precedent` holds the source's, by what each name means."""
    roles = _Roles(table, numbers, options)
    roles.from_options()
    roles.from_precedent(precedent or {})
    roles.from_names()
    roles.from_values(guess_label=precedent is None)
    roles.claim_the_rest()
    return {name: roles.claimed[name] for name in table.cells}


class _Roles:
    def __init__(
        self, table: Table, numbers: dict[str, pa.ChunkedArray], options: ReadOptions
    ) -> None:
        self.table, self.numbers, self.options = table, numbers, options
        self.claimed: dict[str, Column] = {}
        self.chosen = {role: getattr(options, f"{role}_column") for role in _SINGLE}
        self.vacant = {role for role in _SINGLE if names.fold(self.chosen[role] or "") != NONE}
        self.stems = Counter(map(_series, table.cells))

    def claim(self, name: str, role: Role, reason: str) -> None:
        """A second label, domain or id becomes metadata: it must not become a feature."""
        if role in _SINGLE and role not in self.vacant:
            role, reason = "metadata", f"looks like {'an' if role == 'id' else 'a'} {role}"
        self.vacant.discard(role)
        self.claimed[name] = Column(name, role, reason)

    def open_columns(self) -> list[str]:
        return [name for name in self.table.cells if name not in self.claimed]

    def values(self, name: str) -> np.ndarray:
        return self.numbers[name].to_numpy()

    def is_measured(self, name: str) -> bool:
        """Whether the column holds fractions. The first rows nearly always settle it."""
        if name not in self.numbers:
            return False
        head = self.numbers[name].chunk(0)[:64].to_numpy(zero_copy_only=False)
        return not (shapes.is_whole(head) and shapes.is_whole(self.values(name)))

    def in_series(self, name: str) -> bool:
        return self.table.has_header and bool(_series(name)) and self.stems[_series(name)] > 1

    def from_options(self) -> None:
        wishes: list[tuple[str, Role]] = [
            *(
                (self.chosen[role], role)
                for role in _SINGLE
                if self.chosen[role] and role in self.vacant
            ),
            *((name, "ignored") for name in self.options.ignore_columns),
            *((name, "feature") for name in self.options.feature_columns),
        ]
        for wanted, role in wishes:
            name = wanted if wanted in self.table.cells else names.find(wanted, self.table.cells)
            if name is not None and name not in self.claimed:
                self.claim(name, role, "chosen")

    def from_precedent(self, precedent: dict[str, Column]) -> None:
        if not self.table.has_header and len(precedent) != len(self.table.cells):
            return  # positions mean nothing once a column is missing
        for name in self.open_columns():
            if (column := precedent.get(self.table.meaning(name))) and column.role != "ignored":
                self.claim(name, column.role, column.reason)

    def from_names(self) -> None:
        meanings = {name: self.table.meaning(name) for name in self.open_columns()}
        coordinates = "x" in meanings.values() and self.table.matrix is None
        other_label = any(word != "y" and names.names_label(word) for word in meanings.values())
        for name in sorted(meanings, key=lambda name: _rank(meanings[name])):
            meaning, role = meanings[name], _role_of_name(meanings[name])
            if role is None or (
                meaning == "y" and coordinates and (other_label or self.is_measured(name))
            ):
                continue
            if meaning.startswith(names.ATTACHED):
                self.claim(name, role, "came with the labels")
            elif not self.is_measured(name) or meaning in names.LABELS[:4]:
                self.claim(name, role, "recognised by its name")
            elif meaning in (*names.LABELS, "id", "timestamp") and not (
                meaning == "y" and other_label
            ):
                self.claim(name, "metadata", f"named like the {role}, but holds fractions")

    def from_values(self, guess_label: bool) -> None:
        first = next(iter(self.table.cells), None)
        for name in self.open_columns():
            if name not in self.numbers:
                self.claim_text(name)
            elif self.numbers[name].null_count == len(self.table) and not self.in_series(name):
                self.claim(name, "ignored", "empty")
            elif not (self.in_series(name) or self.is_measured(name)) and self.is_index(
                name, name == first
            ):
                self.claim(name, "id", BY_VALUES)
        if guess_label and "label" in self.vacant and not self.options.label_column:
            self.guess_label()

    def claim_text(self, name: str) -> None:
        texts = as_text(self.table.cells[name])
        values = {names.fold(text) for text in set(texts.tolist())}
        if values == {"source", "target"}:
            self.claim(name, "domain", BY_VALUES)
        elif "id" in self.vacant and len(values) == len(texts) > 2:
            self.claim(name, "id", BY_VALUES)

    def is_index(self, name: str, is_first: bool) -> bool:
        values = self.values(name)
        if shapes.counts_rows(values) and (is_first or len(values) >= 8):
            return True
        if not is_first or len(values) < 8:
            return False
        if self.table.has_header:
            return shapes.rises(values)
        others = [other for other in self.numbers if other != name]
        return shapes.all_differ(values) and (
            shapes.rises(values) or any(map(self.is_measured, others))
        )

    def guess_label(self) -> None:
        columns = self.open_columns()
        texts = [name for name in columns if name not in self.numbers]
        texts = [name for name in texts if shapes.names_classes(as_text(self.table.cells[name]))]
        numeric = [name for name in columns if name in self.numbers]
        if self.table.matrix is not None:
            found = texts + [name for name in numeric if shapes.numbers_classes(self.values(name))]
            if len(found) == 1:
                self.claim(found[0], "label", BY_VALUES)
        elif texts and (len(texts) == 1 or columns[-1] in texts):
            self.claim(texts[-1], "label", BY_VALUES)
        elif len(numeric) > 1 and not self.options.feature_columns:
            self.guess_numeric_label(numeric)

    def guess_numeric_label(self, numeric: list[str]) -> None:
        """Labels sit in the last or the first column, and look unlike the features."""
        for name in (numeric[-1], numeric[0]):
            if self.in_series(name) or not shapes.numbers_classes(self.values(name)):
                continue
            others = [other for other in numeric if other != name]
            others = others[:: max(1, len(others) // 32)]
            alike = np.mean([shapes.numbers_classes(self.values(other)) for other in others])
            beside_series = all(map(self.in_series, others))
            balanced = shapes.is_balanced(self.values(name))
            if beside_series or (alike < 0.5 and (balanced or any(map(self.is_measured, others)))):
                if name == numeric[-1] or beside_series or not self.table.has_header:
                    return self.claim(name, "label", BY_VALUES)
            elif balanced:
                raise ChoiceNeededError(
                    f"{self.table.file}: {name!r} could be the label or a feature. "
                    f"Choose the label column, or {NONE!r}.",
                    "label_column",
                    [*dict.fromkeys((name, numeric[-1], numeric[0])), NONE],
                )
        return None

    def claim_the_rest(self) -> None:
        for name in self.open_columns():
            if self.options.feature_columns:
                self.claim(name, "metadata", "not among the chosen features")
            elif self.table.matrix is not None:
                self.claim(name, "metadata", f"the features are in {self.table.matrix.name!r}")
            elif name in self.numbers:
                self.claim(name, "feature", "numbers")
            else:
                self.claim(name, "metadata", "text")


def _series(name: str) -> str:
    """What `f1`, `f2`, … have in common; blank for a name without a number."""
    stem = re.sub(r"\d+", "#", name)
    return stem if stem != name and stem != "#" else ""


def _role_of_name(meaning: str) -> Role | None:
    if meaning in names.DOMAINS:
        return "domain"
    if meaning in names.BOOKKEEPING or meaning.startswith(("pred ", names.ATTACHED)):
        return "metadata"
    if names.names_label(meaning):
        return "metadata" if meaning.startswith("predicted") else "label"
    return "id" if names.names_id(meaning) or names.names_row_number(meaning) else None


def _rank(meaning: str) -> int:
    preferred = (*names.LABELS, *names.DOMAINS, *names.IDS)
    if meaning in preferred:
        return preferred.index(meaning)
    return len(preferred) + names.names_row_number(meaning)
