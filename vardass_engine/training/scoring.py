"""The only place where target labels are read."""

from collections.abc import Sequence

import numpy as np

from vardass_engine.data.domain import UNLABELLED, Domain
from vardass_engine.data.split import Split


class Scorer:
    """Marks predictions for the labelled test rows. A class that the source lacks is an error."""

    def __init__(self, target: Domain, split: Split, classes: Sequence[str]) -> None:
        labelled = (
            np.zeros(len(target), bool) if target.labels is None else target.labels != UNLABELLED
        )
        self.places = np.flatnonzero(labelled[split.test])  # of those, among the test rows
        rows = split.test[self.places]
        self._truth = target.class_numbers(list(classes))[rows]
        self.groups = split.groups[rows]
        self.shares_classes = bool((self._truth >= 0).any())
        self.rows = len(rows)

    def correct(self, predictions: np.ndarray) -> np.ndarray:
        """`(models, test rows)` class numbers → `(models, labelled test rows)` booleans."""
        return predictions[:, self.places] == self._truth

    def correct_among(self, predictions: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """The same, from predictions for only the test rows at `places[chosen]`."""
        return predictions == self._truth[chosen]
