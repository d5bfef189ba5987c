"""The domains side by side, as they were read."""

import altair as alt
import pandas as pd

from vardass_engine.charts.colours import DOMAINS
from vardass_engine.charts.figure import TABLE, Figure, drawable
from vardass_engine.data.domain import Dataset, class_order
from vardass_engine.randomness import sample_rows, stream

MAX_CLASSES = 65
MAX_POINTS = 2000  # a domain


def class_balance(dataset: Dataset) -> Figure:
    """The share of each domain's labelled rows in each class, for the commonest classes."""
    counts = pd.DataFrame(
        {
            side: pd.Series(domain.labels).value_counts().reindex(domain.classes)
            for side, domain in dataset.domains.items()
            if domain.classes
        }
    ).fillna(0)
    shown = sorted(counts.sum(axis=1).nlargest(MAX_CLASSES).index, key=class_order)
    table = (
        pd.concat({"rows": counts, "share": counts / counts.sum()}, axis=1)
        .loc[shown]
        .stack(future_stack=True)
        .rename_axis(["class", "domain"])
        .reset_index()
    )
    title = "Class" if len(shown) == len(counts) else f"The {len(shown)} commonest classes"
    level = sum(map(len, shown)) < 60
    chart = (
        alt.Chart(TABLE)
        .mark_bar()
        .encode(
            alt.X("class:N", sort=None, title=title, axis=alt.Axis(labelAngle=0 if level else -35)),
            alt.Y("share:Q", title="Share of rows", axis=alt.Axis(format="%", tickCount=4)),
            alt.XOffset("domain:N"),
            _domain_colour(list(counts)),
            tooltip=["domain:N", "class:N", "rows:Q", alt.Tooltip("share:Q", format=".1%")],
        )
    )
    return Figure(chart, {"table": table})


def two_features(dataset: Dataset) -> Figure:
    """Data with two features, drawn directly."""
    tables = [
        pd.DataFrame(
            domain.features[sample_rows(len(domain), MAX_POINTS, stream(0, side))].astype(float),
            columns=["x", "y"],
        ).assign(domain=side)
        for side, domain in dataset.domains.items()
    ]
    first, second = map(drawable, dataset.source.feature_names or ("Feature 1", "Feature 2"))
    chart = (
        alt.Chart(TABLE)
        .mark_circle(size=18, opacity=0.7, aria=False)
        .encode(
            alt.X("x:Q", title=first, scale=alt.Scale(zero=False)),
            alt.Y("y:Q", title=second, scale=alt.Scale(zero=False)),
            _domain_colour(list(dataset.domains)),
        )
    )
    return Figure(chart, {"table": pd.concat(tables)})


def _domain_colour(sides: list[str]) -> alt.Color:
    scale = alt.Scale(domain=sides, range=[DOMAINS[side] for side in sides])
    return alt.Color("domain:N", scale=scale, legend=alt.Legend(orient="right", title=None))
