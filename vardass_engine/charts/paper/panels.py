"""A titled panel, and the kinds of chart that the paper's theorems and figures share."""

from collections.abc import Mapping
from dataclasses import dataclass

import altair as alt
import pandas as pd

from vardass_engine.charts.colours import ARMS, CATEGORIES, GREY
from vardass_engine.charts.figure import TABLE, Figure

BLUE, ORANGE, GREEN, RED, PURPLE = CATEGORIES[:5]
PINK = "#cc79a7"
UNIFORM = ARMS["uniform"]


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    caption: str
    figure: Figure  # with the one table `TABLE`, so that panels can be joined in a file
    name: str = ""  # for a chart that stays in place while its title changes


def layered(table: pd.DataFrame, *layers: alt.Chart) -> Figure:
    return Figure(alt.layer(*layers, data=TABLE), {"table": table})


def coloured(field: str, colours: Mapping[str, str], columns: int = 0) -> alt.Color:
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    legend = alt.Legend(orient="top", title=None, columns=columns, labelLimit=220)
    return alt.Color(f"{field}:N", scale=scale, legend=legend)


def guide(**position: alt.XDatum | alt.YDatum) -> alt.Chart:
    """One dashed line across the chart, however many rows the table has."""
    once = alt.Chart().transform_aggregate(rows="count()")
    return once.mark_rule(color=GREY, strokeDash=[4, 3], strokeWidth=1.5).encode(**position)


def lines(
    table: pd.DataFrame, x: alt.X, y: alt.Y, colour: alt.Color, *, points: bool = True
) -> Figure:
    """A line for each colour, in a band if the table has `low` and `high`."""
    base = alt.Chart().encode(x, colour)
    tips = [
        alt.Tooltip(f"{name}:Q", format=".3~r") if values.dtype.kind == "f" else f"{name}:N"
        for name, values in table.items()
    ]
    line = base.mark_line(point=points and alt.OverlayMarkDef(size=45), strokeWidth=2.2)
    layers = [line.encode(y, tooltip=tips)]
    if "low" in table:
        layers.append(base.mark_area(opacity=0.13).encode(y="low:Q", y2="high:Q"))
    return layered(table, *layers)


def quartiles(table: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """The median of `value` in each group, between the `low` and the `high` quartile."""
    quantiles = table.groupby(by)[value].quantile([0.25, 0.5, 0.75]).unstack()
    return quantiles.set_axis(["low", value, "high"], axis=1).dropna().reset_index()
