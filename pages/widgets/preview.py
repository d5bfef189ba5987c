"""What was made of the data: sizes, examples, class balance and the role of each column."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets import thumbnails
from pages.widgets.drawing import draw
from pages.widgets.text import aside, heading
from vardass_engine.charts.data import class_balance, two_features
from vardass_engine.data.domain import UNLABELLED, Dataset, Domain
from vardass_engine.data.files.names import counted

EXAMPLES = 10
FIRST_ROWS, FIRST_FEATURES = 5, 12


def preview(dataset: Dataset, data_hash: str) -> None:
    start = 0
    for column, (side, domain) in zip(
        st.columns(len(dataset.domains), border=True), dataset.domains.items(), strict=True
    ):
        with column:
            heading(f"{side.capitalize()}: {domain.name}", _sizes(domain))
            if domain.images is not None:
                rows = _examples(domain)
                pictures = {
                    "id": domain.row_ids[rows],
                    "image": thumbnails.addresses(data_hash, start + rows),
                }
                st.html(thumbnails.gallery("", pd.DataFrame(pictures)))
        start += len(domain)
    if dataset.source.features.shape[1] == 2:
        draw(two_features(dataset), "Both domains' rows", "panel")
    if any(domain.classes for domain in dataset.domains.values()):
        draw(class_balance(dataset), "Class balance of each domain", "strip")
    if dataset.notes:
        aside(*dataset.notes)
    if dataset.columns:
        roles, rows_tab = st.tabs(["Columns used and ignored", "First rows"])
        roles.dataframe(_roles(dataset), hide_index=True)
        rows_tab.dataframe(_first_rows(dataset), hide_index=True)


def _sizes(domain: Domain) -> str:
    sizes = f"{counted(len(domain), 'row')} × {counted(domain.features.shape[1], 'feature')}"
    if domain.labels is None:
        return f"{sizes}, no labels"
    missing = np.count_nonzero(domain.labels == UNLABELLED)
    classes = "1 class" if len(domain.classes) == 1 else f"{len(domain.classes):,} classes"
    return f"{sizes}, {classes}" + (f", {missing:,} unlabelled" if missing else "")


def _examples(domain: Domain) -> np.ndarray:
    """One of each class where there are enough, and else rows from all through the domain."""
    if domain.labels is not None and len(domain.classes) >= EXAMPLES:
        return np.unique(domain.labels, return_index=True)[1][:EXAMPLES]
    return np.unique(np.linspace(0, len(domain) - 1, EXAMPLES).astype(int))


def _roles(dataset: Dataset) -> pd.DataFrame:
    """Features come last, as one line where they are many."""
    rows = [asdict(column) for column in dataset.columns if column.role != "feature"]
    features = [asdict(column) for column in dataset.columns if column.role == "feature"]
    if len(features) > FIRST_ROWS:
        span = f"{features[0]['name']} … {features[-1]['name']}"
        features = [{"name": span, "role": "feature", "reason": counted(len(features), "column")}]
    return pd.DataFrame(rows + features).set_axis(["Column", "Read as", "Why"], axis=1)


def _first_rows(dataset: Dataset) -> pd.DataFrame:
    tables = []
    for side, domain in dataset.domains.items():
        values = domain.features[:FIRST_ROWS, :FIRST_FEATURES].astype(float)
        labels = None if domain.labels is None else domain.labels[:FIRST_ROWS]
        about = pd.DataFrame({"domain": side, "id": domain.row_ids[:FIRST_ROWS], "label": labels})
        names = domain.feature_names or range(1, FIRST_FEATURES + 1)
        tables.append(
            about.join(
                pd.DataFrame(values, columns=[str(n) for n in names[: values.shape[1]]]),
                rsuffix=" (feature)",
            )
        )
    return pd.concat(tables)
