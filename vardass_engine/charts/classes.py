"""Class shares, side by side."""

import altair as alt
import pandas as pd

from vardass_engine.charts.colours import DOMAINS
from vardass_engine.charts.figure import TABLE, Figure
from vardass_engine.data.domain import Dataset, class_order

MAX_CLASSES = 65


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
    scale = alt.Scale(domain=list(counts), range=[DOMAINS[side] for side in counts])
    level = sum(map(len, shown)) < 60
    chart = (
        alt.Chart(TABLE)
        .mark_bar()
        .encode(
            alt.X(
                "class:N", sort=None, title="Class", axis=alt.Axis(labelAngle=0 if level else -35)
            ),
            alt.Y("share:Q", title="Share of rows", axis=alt.Axis(format="%", tickCount=4)),
            alt.XOffset("domain:N"),
            alt.Color("domain:N", scale=scale, legend=alt.Legend(orient="right", title=None)),
            tooltip=["domain:N", "class:N", "rows:Q", alt.Tooltip("share:Q", format=".1%")],
        )
    )
    return Figure(chart, {"table": table})
