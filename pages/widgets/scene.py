"""Everything that the Strata page's views draw from: the rows, their strata and their places."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets import thumbnails
from pages.widgets.projection import Projection
from pages.widgets.workspace import stored_dataset
from vardass_engine.charts.maps import TOOLTIP, Colouring, colour_by, distinct_colours
from vardass_engine.data.domain import UNLABELLED
from vardass_engine.data.files.table import cell_text
from vardass_engine.data.rows import dataset_table
from vardass_engine.exploring.selection import positions
from vardass_engine.exploring.stratification import Stratification

TOOLTIP_METADATA = 6  # columns
ERROR = "prediction error"


@dataclass(frozen=True, eq=False)
class Scene:
    data_hash: str
    strata: Stratification
    projection: Projection

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Every row with its stratum, weight, prediction and metadata."""
        rows = self.strata.assignments(_row_table(self.data_hash))
        if self.strata.view.predictions is not None:
            rows["prediction"] = self.strata.view.predictions
        return rows

    @cached_property
    def main_classes(self) -> pd.Series:
        """By stratum number, its commonest label and that label's share."""
        labels = self.rows["label"].replace(UNLABELLED, None)
        shares = labels.groupby(self.strata.of_row).value_counts(normalize=True)
        first = shares.groupby(level=0).head(1).items()
        return pd.Series({stratum: f"{share:.0%} · {label}" for (stratum, label), share in first})

    @property
    def caption(self) -> str:
        drawn, rows = len(self.projection.points), len(self.rows)
        shown = f"all {rows:,} rows" if drawn == rows else f"{drawn:,} of {rows:,} rows"
        said = [f"{self.projection.words}, showing {shown}."]
        if drawn < rows:
            precision = self.strata.precision
            said += (
                ["Strata use all.", precision] if precision else ["Strata and statistics use all."]
            )
        return " ".join(said)

    def described(self, rows: np.ndarray) -> pd.DataFrame:
        """What a tooltip or a gallery shows of some rows."""
        table = self.rows.filter(TOOLTIP).iloc[rows].fillna("").assign(row=rows)
        for name in self.rows.columns.drop([*TOOLTIP, "weight"], errors="ignore")[
            :TOOLTIP_METADATA
        ]:
            facts = f"{name}: " + self.rows[name].iloc[rows].map(cell_text).astype(str)
            table["metadata"] = table["metadata"] + " · " + facts if "metadata" in table else facts
        if stored_dataset(self.data_hash).source.images is not None:
            table["image"] = thumbnails.addresses(self.data_hash, rows)
        return table.reset_index(drop=True)

    def placed(self, rows: np.ndarray) -> pd.DataFrame:
        x, y = positions(self.strata.view, self.projection.points, rows).T
        return self.described(rows).assign(x=x, y=y)

    @property
    def colour_choices(self) -> list[str]:
        errors = [ERROR] if {"label", "prediction"} <= set(self.rows) else []
        own = [name for name in ("stratum", "label", "domain", "weight") if name in self.rows]
        return list(dict.fromkeys([*own, *errors, *self.rows.columns.drop("id")]))

    def coloured(self, by: str) -> tuple[pd.DataFrame, Colouring]:
        """The table of the whole map."""
        if by not in self._coloured:
            drawn, points = self.strata.view.drawn, self.projection.points
            if by == "stratum":
                colouring, colours = (
                    Colouring(),
                    distinct_colours(self.strata.of_row[drawn], points),
                )
            else:
                colouring, colours = colour_by(
                    colour_name(by), self._values(by).iloc[drawn], points
                )
            self._coloured[by] = self.placed(drawn).assign(colour=colours, lit=True), colouring
        return self._coloured[by]

    @cached_property
    def _coloured(self) -> dict[str, tuple[pd.DataFrame, Colouring]]:
        return {}

    def _values(self, by: str) -> pd.Series:
        if by in self.rows:
            return self.rows[by]
        labels = self.rows["label"].fillna(UNLABELLED)
        marks = (labels == self.rows["prediction"]).map({True: "right", False: "wrong"})
        return marks.where(labels != UNLABELLED)


def colour_name(column: str) -> str:
    return "class" if column == "label" else column


def make_scene(data_hash: str, strata: Stratification, projection: Projection) -> Scene:
    return _scene(data_hash, id(strata), projection.points, projection.words, strata)


# A cached scene keeps its strata alive, so their id cannot come to mean others.
@st.cache_resource(max_entries=6, show_spinner=False)
def _scene(
    data_hash: str, strata_id: int, points: np.ndarray, words: str, _strata: Stratification
) -> Scene:
    return Scene(data_hash, _strata, Projection(points, words))


@st.cache_resource(max_entries=2, show_spinner=False)
def _row_table(data_hash: str) -> pd.DataFrame:
    return dataset_table(stored_dataset(data_hash))
