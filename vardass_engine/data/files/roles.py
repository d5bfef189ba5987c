"""Which columns are features, and which the label, the domain, the id or other metadata.

The user's choices come first, then the roles that the same columns have in the source, then the
usual names, then what the values look like. Numbers that nothing else claims are features.
"""

from collections.abc import Collection

import pyarrow as pa

from vardass_engine.data.domain import Column, Role
from vardass_engine.data.files import names
from vardass_engine.data.files.evidence import Evidence
from vardass_engine.data.files.options import NONE, ReadOptions
from vardass_engine.data.files.table import Table, as_text
from vardass_engine.errors import ChoiceNeededError

BY_VALUES = "recognised by its values"
_SINGLE: tuple[Role, ...] = ("label", "domain", "id")
_PREFERRED = {name: at for at, name in enumerate((*names.LABELS, *names.DOMAINS, *names.IDS))}


def assign_roles(
    table: Table,
    numbers: dict[str, pa.ChunkedArray],
    options: ReadOptions,
    precedent: dict[str, Column],
    lacked: Collection[str],
) -> dict[str, Column]:
    """A role for each column. `precedent` holds the source's, by `Table.identities`."""
    roles = _Roles(Evidence(table, numbers), options)
    roles.from_options()
    roles.from_precedent(precedent)
    roles.from_names()
    roles.from_values()
    was_stacked = table.matrix is not None and not table.has_header
    if "label" in roles.vacant and (was_stacked or not (precedent or options.label_column)):
        roles.guess_label(lacked)
    roles.claim_the_rest()
    return {name: roles.claimed[name] for name in table.cells}


def unclear_role(file: str, role: Role, candidates: list[str]) -> ChoiceNeededError:
    return ChoiceNeededError(
        f"{file}: {candidates[0]!r} could be the {role} or a feature. "
        f"Choose the {role} column, or {NONE!r}.",
        f"{role}_column",
        [*candidates, NONE],
    )


class _Roles:
    def __init__(self, evidence: Evidence, options: ReadOptions) -> None:
        self.table, self.numbers = evidence.table, evidence.numbers
        self.evidence, self.options = evidence, options
        self.claimed: dict[str, Column] = {}
        self.chosen = {role: getattr(options, f"{role}_column") for role in _SINGLE}
        self.vacant = {role for role in _SINGLE if names.fold(self.chosen[role] or "") != NONE}

    def claim(self, name: str, role: Role, reason: str) -> None:
        """A second label, domain or id becomes metadata: it must not become a feature."""
        if role in _SINGLE and role not in self.vacant:
            role, reason = "metadata", f"looks like {'an' if role == 'id' else 'a'} {role}"
        self.vacant.discard(role)
        self.claimed[name] = Column(name, role, reason)

    def open_columns(self) -> list[str]:
        return [name for name in self.table.cells if name not in self.claimed]

    def from_options(self) -> None:
        wishes: list[tuple[str, Role]] = [
            (self.chosen[role], role) for role in _SINGLE if role in self.vacant
        ]
        wishes += [(name, "ignored") for name in self.options.ignore_columns]
        wishes += [(name, "feature") for name in self.options.feature_columns]
        for wanted, role in wishes:
            name = wanted and names.find(wanted, self.table.cells)
            if name and name not in self.claimed:
                self.claim(name, role, "chosen")

    def from_precedent(self, precedent: dict[str, Column]) -> None:
        if self.table.has_header or self.table.matrix is not None:
            identities = self.table.identities()
            earlier = {name: precedent.get(identities[name]) for name in self.table.cells}
        elif self.is_laid_out_like(list(precedent.values())):
            earlier = dict(zip(self.table.cells, precedent.values(), strict=True))
        else:
            return
        for name in self.open_columns():
            if (column := earlier[name]) and column.role != "ignored":
                self.claim(name, column.role, column.reason)

    def is_laid_out_like(self, columns: list[Column]) -> bool:
        """Positions mean nothing once a column is missing, even if another makes up the count."""
        return len(columns) == len(self.table.cells) and not any(
            column.role in _SINGLE
            and self.evidence.is_measured(name)
            and not self.evidence.is_graded(name)
            for name, column in zip(self.table.cells, columns, strict=True)
        )

    def from_names(self) -> None:
        meanings = {name: self.table.meaning(name) for name in self.open_columns()}
        labels = [name for name in meanings if names.names_label(meanings[name])]
        has_x = "x" in meanings.values() and self.table.matrix is None
        for name in sorted(meanings, key=lambda name: _rank(meanings[name])):
            meaning, role = meanings[name], _role_of_name(meanings[name])
            if role is None or self.evidence.is_vocabulary_word(name):
                continue
            is_measured = self.evidence.is_measured(name)
            if meaning == "y" and (
                (has_x and len(labels) > 1) or (is_measured and (has_x or len(labels) > 1))
            ):
                continue  # a coordinate
            if meaning.startswith(names.ATTACHED):
                self.claim(name, role, "came with the labels")
            elif not is_measured or (meaning in names.LABELS and self.evidence.is_graded(name)):
                self.claim(name, role, "recognised by its name")
            elif meaning in (*names.LABELS, "id", "timestamp"):
                self.claim(name, "metadata", f"named like the {role}, but holds measurements")

    def from_values(self) -> None:
        for name in self.open_columns():
            if name not in self.numbers:
                self.claim_text(name)
            elif self.numbers[name].null_count == len(self.table):
                if not self.evidence.in_series(name):
                    self.claim(name, "ignored", "empty")
            elif names.fold(self.chosen["id"] or "") == NONE or self.options.feature_columns:
                continue
            elif self.evidence.is_index(name):
                self.claim(name, "id", BY_VALUES)
            elif "id" in self.vacant and self.evidence.may_be_serial_number(name):
                raise unclear_role(self.table.file, "id", [name])

    def claim_text(self, name: str) -> None:
        texts = set(as_text(self.table.cells[name]).tolist())
        if len(texts) <= 8 and set(map(names.fold, texts)) == {"source", "target"}:
            self.claim(name, "domain", BY_VALUES)
        elif "id" in self.vacant and len(texts) == len(self.table) > 2:
            self.claim(name, "id", BY_VALUES)

    def guess_label(self, lacked: Collection[str]) -> None:
        columns = self.open_columns()
        certain, possible = self.evidence.label_candidates(columns, lacked)
        if certain:
            self.claim(certain, "label", BY_VALUES)
        elif possible and not self.options.feature_columns:
            raise unclear_role(self.table.file, "label", possible)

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


def _role_of_name(meaning: str) -> Role | None:
    if meaning in names.DOMAINS:
        return "domain"
    if meaning in names.BOOKKEEPING or meaning.startswith(("pred ", names.ATTACHED)):
        return "metadata"
    if names.names_label(meaning):
        return "metadata" if meaning.startswith("predicted") else "label"
    return "id" if names.names_id(meaning) or names.names_row_number(meaning) else None


def _rank(meaning: str) -> int:
    return _PREFERRED.get(meaning, len(_PREFERRED) + names.names_row_number(meaning))
