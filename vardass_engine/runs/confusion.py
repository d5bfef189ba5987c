"""Which classes each arm gets right, and what it takes the others for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from vardass_engine.data.domain import UNLABELLED, Dataset, class_order
from vardass_engine.errors import InputError
from vardass_engine.runs.data import dataset_of
from vardass_engine.runs.folder import Run
from vardass_engine.storage import read_json, write_json

SAVED = "confusion.json"  # an archive brings it, to stand in for the data
_COLUMNS = {"arm": str, "class": str, "predicted": str, "count": int}


@dataclass(frozen=True, eq=False)
class Confusion:
    """Of the labelled test rows at the last step, in the arms that did not diverge."""

    counts: pd.DataFrame  # arm, class, predicted, and a count above 0 that is summed over seeds
    known: tuple[str, ...]  # the classes that the models can predict
    seeds: int

    @classmethod
    def of(cls, run: Run) -> Self:
        """Raises an InputError that says why, if the run has none."""
        if run.verdict is None:
            raise InputError("Classes are scored at a run's last step, and this one has none.")
        if not run.verdict.test_rows:
            raise InputError("The scored target rows have no labels, so no class can be scored.")
        if not run.sound_arms:
            raise InputError("Every arm diverged, so no class can be scored.")
        if dataset := dataset_of(run):
            return cls.count(run, dataset)
        if (run.folder / SAVED).exists():
            return cls.read(run.folder / SAVED)
        raise InputError("The run's data is not stored here. Load its files again to see this.")

    @classmethod
    def count(cls, run: Run, dataset: Dataset) -> Self:
        assert dataset.target is not None
        assert dataset.target.labels is not None
        known = tuple(dataset.source.classes)
        if run.start_file.exists():
            from vardass_engine.training.model_file import load_model

            known = load_model(run.start_file).class_names
        with np.load(run.folder / "test_predictions.npz") as saved:
            labels, predictions = dataset.target.labels[saved["rows"]], saved["classes"]
        labelled = labels != UNLABELLED
        names, truth = np.unique(labels[labelled], return_inverse=True)
        shape, tables = (len(names), len(known)), []
        by_arm = dict(zip(run.config.arms, predictions, strict=True))
        for arm in run.sound_arms:
            pairs = np.ravel_multi_index((truth, by_arm[arm][:, labelled]), shape)
            cells, counts = np.unique(pairs, return_counts=True)
            row, column = np.unravel_index(cells, shape)
            values = (arm, names[row], np.array(known)[column], counts)
            tables.append(pd.DataFrame(dict(zip(_COLUMNS, values, strict=True))))
        return cls(pd.concat(tables, ignore_index=True), known, run.config.seeds)

    @classmethod
    def read(cls, file: Path) -> Self:
        saved = read_json(file)
        counts = pd.DataFrame(saved["counts"], columns=list(_COLUMNS)).astype(_COLUMNS)
        return cls(counts, tuple(map(str, saved["known"])), int(saved["seeds"]))

    def write(self, file: Path) -> None:
        counts = self.counts.to_dict("list")
        write_json(file, {"known": self.known, "seeds": self.seeds, "counts": counts})

    @property
    def arms(self) -> tuple[str, ...]:
        return tuple(self.counts["arm"].unique())

    @cached_property
    def rows(self) -> pd.Series:
        """How many test rows each class has, in the classes' order."""
        counts = self.counts.groupby("class")["count"].sum() // (len(self.arms) * self.seeds)
        return counts.loc[sorted(counts.index, key=class_order)]

    @property
    def unknown(self) -> list[str]:
        """The scored classes that no model has an output for."""
        return self.rows.index[~self.rows.index.isin(self.known)].tolist()

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """Classes × arms: the share of a class's rows that is right, as a mean over seeds."""
        right = self.counts[self.counts["class"] == self.counts["predicted"]]
        table = right.pivot(index="class", columns="arm", values="count")
        table = table.reindex(index=self.rows.index, columns=self.arms).fillna(0)
        return table.div(self.rows * self.seeds, axis=0)

    def finding(self, candidate: str, baseline: str) -> str:
        if diverged := [arm for arm in (candidate, baseline) if arm not in self.arms]:
            return f"Left out, having diverged: {' and '.join(diverged)}."
        gains = (100 * (self.accuracy[candidate] - self.accuracy[baseline])).round(1)
        ahead, behind = (gains > 0).sum(), (gains < 0).sum()
        words = (
            f"{candidate.capitalize()} is ahead of {baseline} in {ahead:,} of {len(gains):,} "
            f"classes, and behind in {behind:,}."
        )
        if ahead:
            words += f" It gains most on {gains.idxmax()!r} (+{gains.max():.1f} points)."
        if behind:
            words += f" It loses most on {gains.idxmin()!r} (−{-gains.min():.1f} points)."
        return words
