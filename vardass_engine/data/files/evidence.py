"""What a column's place and values say about its role, when seen among the table's others."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property

import numpy as np
import pyarrow as pa

from vardass_engine.data.files import names, shapes
from vardass_engine.data.files.labels import is_one_hot
from vardass_engine.data.files.table import Table, as_text

_EDGE = 5  # columns at either end, where ids and labels are put
_FEW_CLASSES = 20
_AUTOMATIC_SERIES = ("Var#", "V#", "Column#")  # MATLAB's, R's and Excel's stand-ins for names


class Evidence:
    def __init__(self, table: Table, numbers: dict[str, pa.ChunkedArray]) -> None:
        self.table, self.numbers = table, numbers
        self.order = list(table.cells)
        self.stems = {name: _stem(name) if table.has_header else "" for name in table.cells}
        self.stem_uses = Counter(self.stems.values())

    def values(self, name: str) -> np.ndarray:
        return self.numbers[name].to_numpy()

    def is_measured(self, name: str) -> bool:
        """Whether the column holds fractions. The first rows nearly always settle it."""
        if name not in self.numbers:
            return False
        head = self.numbers[name][:64].to_numpy()
        return not (shapes.is_whole(head) and shapes.is_whole(self.values(name)))

    def is_graded(self, name: str) -> bool:
        """Fractions that are classes, such as 0.5 and 1.5."""
        values = self.values(name)
        return shapes.has_few_values(values, 100) or len(np.unique(values)) <= 3

    def in_series(self, name: str) -> bool:
        """Whether it is one of `f1`, `f2`, …"""
        return bool(self.stems[name]) and self.stem_uses[self.stems[name]] > 1

    @cached_property
    def _vocabulary(self) -> set[str]:
        inner = [name for name in self.order[_EDGE:-_EDGE] if name in self.numbers]
        words = [name for name in inner if name.isalpha() and name.islower()]
        are_counts = len(words) >= 50 and not any(map(self.is_measured, words))
        return set(words) if are_counts else set()

    def is_vocabulary_word(self, name: str) -> bool:
        """In a table of word counts, `class` and `source` are words like the rest."""
        return name in self._vocabulary and names.key(name) not in ("label", "id", "domain")

    def is_index(self, name: str) -> bool:
        if self.in_series(name) or self.is_measured(name):
            return False
        values, is_first = self.values(name), name == self.order[0]
        if shapes.counts_rows(values) and (is_first or len(values) >= 8):
            return True
        if names.may_name_id(names.key(name)):
            return shapes.all_differ(values)
        if not is_first or len(values) < 8:
            return False
        if shapes.rises(values):
            return True
        return not self.table.has_header and self._differs_beside_fractions(name)

    def may_be_serial_number(self, name: str) -> bool:
        if name != self.order[0] or self.in_series(name) or self.is_measured(name):
            return False
        is_long = len(self.table) >= 8 and self.values(name).min() >= 10_000
        return is_long and self._differs_beside_fractions(name)

    def _differs_beside_fractions(self, name: str) -> bool:
        return shapes.all_differ(self.values(name)) and any(map(self.is_measured, self.numbers))

    def label_candidates(
        self, columns: list[str], lacked: Collection[str]
    ) -> tuple[str | None, list[str]]:
        """The one of `columns` that is clearly the label, or else those worth asking about."""
        numeric = [name for name in columns if name in self.numbers]
        texts = [
            name
            for name in columns
            if name not in self.numbers and shapes.names_classes(as_text(self.table.cells[name]))
        ]
        only_here = [name for name in columns if name in lacked]
        if len(only_here) == 1 and (only_here[0] in texts or self._is_coded(only_here[0])):
            return only_here[0], []
        if self.table.matrix is not None:
            found = texts + [name for name in numeric if shapes.numbers_classes(self.values(name))]
            return found[0] if len(found) == 1 else None, []
        if columns and columns[-1] in texts:
            return columns[-1], []
        certain, possible = self._numeric_candidates(numeric) if len(numeric) > 1 else (None, [])
        if len(texts) == 1 and not certain:
            return texts[0], []
        return (None, [certain, *texts]) if certain and texts else (certain, possible)

    def _is_coded(self, name: str) -> bool:
        """Whole numbers that could stand for classes, such as 0…9, or 3 and 8."""
        if name not in self.numbers or self.is_measured(name):
            return False
        values = self.values(name)
        few = min(_FEW_CLASSES, len(values) // 4)
        return shapes.numbers_classes(values) or shapes.has_few_values(values, few)

    def _numeric_candidates(self, numeric: list[str]) -> tuple[str | None, list[str]]:
        """Labels sit in the last or the first column, and look unlike the features."""
        possible = []
        for name in filter(self._is_coded, (numeric[-1], numeric[0])):
            others = [other for other in numeric if other != name]
            others = others[:: max(1, len(others) // 32)]
            values = self.values(name)
            among_fractions = 2 * sum(map(self.is_measured, others)) >= len(others)
            if self.in_series(name) and self.stems[name] not in _AUTOMATIC_SERIES:
                possible += [name] if all(map(self.is_measured, others)) else []
                continue
            beside_series = not self.in_series(name) and all(map(self.in_series, others))
            is_balanced = shapes.is_balanced(values)
            is_unlike = 2 * sum(map(self._is_coded, others)) < len(others)
            stands_out = is_unlike and (is_balanced or among_fractions)
            is_placed = name == numeric[-1] or not self.table.has_header
            if is_one_hot(np.column_stack([values, self.values(numeric[-2])])):
                is_placed = beside_series = False  # one of several columns that share a meaning
            if shapes.numbers_classes(values) and (beside_series or (stands_out and is_placed)):
                return name, []
            if beside_series or stands_out or (is_balanced and shapes.numbers_classes(values)):
                possible.append(name)
        whole = [
            name for name in numeric if not self.in_series(name) and not self.is_measured(name)
        ]
        if not possible and len(whole) == 1 and shapes.numbers_classes(self.values(whole[0])):
            return None, whole
        return None, possible


def _stem(name: str) -> str:
    """What `f1`, `f2`, … have in common; blank for a name without a number."""
    stem = re.sub(r"\d+", "#", name)
    return stem if stem not in (name, "#") else ""
