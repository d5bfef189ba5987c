"""Figures 1 to 5."""

import altair as alt
import pandas as pd

from vardass_engine.charts import axes
from vardass_engine.charts.colours import GREY
from vardass_engine.charts.figure import Figure
from vardass_engine.charts.paper.panels import (
    BLUE,
    GREEN,
    PINK,
    PURPLE,
    UNIFORM,
    Panel,
    coloured,
    layered,
    lines,
    quartiles,
)
from vardass_engine.paper import VARIANT_NAMES, assignment
from vardass_engine.paper.rebuilds import PERIODS
from vardass_engine.paper.result import Result
from vardass_engine.paper.surrogates import ASSORTED, BUILT, rank_correlation
from vardass_engine.sampling import BASELINE


def figure_1_panels(result: Result) -> list[Panel]:
    return _surrogate_panels(result, "Variance of MMD²")


def figure_2_panels(result: Result) -> list[Panel]:
    return _surrogate_panels(result, "Variance of the batch's covariance")


def figure_3_panels(result: Result) -> list[Panel]:
    table = result.tables["problems"]
    colours = dict(zip(assignment.METHODS, (GREY, BLUE, PURPLE, GREEN), strict=True))
    colour = coloured("method", colours, columns=2)
    quality = table.groupby(["method", "n"], as_index=False)["excess"].mean().dropna()
    times = quartiles(table, ["method", "n"], "seconds")
    few = alt.X("n:Q", scale=alt.Scale(zero=False, nice=False, padding=12))
    many = alt.X("n:Q", scale=alt.Scale(type="log", nice=False, padding=12))
    return [
        Panel(
            "Quality",
            "The mean over problems small enough to solve exactly.",
            lines(
                quality,
                few.axis(title="Rows", values=list(assignment.SOLVED_SIZES)),
                axes.percent("excess", "Objective above the optimum"),
                colour,
            ),
        ),
        Panel(
            "Cost",
            "Timed on this computer. Median and quartiles.",
            lines(
                times,
                many.axis(axes.decades("Rows (log scale)", ",d")),
                axes.logarithmic("seconds", axes.decades("Seconds (log scale)", "~g")),
                colour,
            ),
        ),
    ]


def figure_4_panels(result: Result) -> list[Panel]:
    table = result.tables["variance"]
    colours = dict(zip(VARIANT_NAMES.values(), (BLUE, GREEN, PINK, GREY), strict=True))
    return _variance_panels(
        pd.concat([table[table["method"] != BUILT], table[table["method"] == BUILT]]),  # on top
        axes.doubling("batch_size", "Batch size (rows a domain)", table["batch_size"]),
        coloured("method", {BASELINE: UNIFORM} | colours, columns=3),
        points=True,
    )


def figure_5_panels(result: Result) -> list[Panel]:
    colours = dict(zip(PERIODS, (BLUE, PURPLE, GREY), strict=True))
    return _variance_panels(
        result.tables["variance"],
        alt.X("step:Q", title="Training step", axis=alt.Axis(tickCount=8)),
        coloured("sampler", {BASELINE: UNIFORM} | colours),
        points=False,
    )


def _variance_panels(
    table: pd.DataFrame, x: alt.X, colour: alt.Color, *, points: bool
) -> list[Panel]:
    variance = axes.logarithmic("variance", axes.log_axis("Variance (log scale)"))
    share = axes.percent("share_of_uniform", "Share of uniform's variance")
    return [
        Panel(
            "Variance of the mean embedding",
            "Summed over the domains. Lower is better.",
            lines(table[table["variance"] > 0], x, variance, colour, points=points),
        ),
        Panel(
            "Against uniform sampling",
            "The same values, divided by uniform's.",
            lines(table, x, share, colour, points=points),
        ),
    ]


def _surrogate_panels(result: Result, y: str) -> list[Panel]:
    return [
        Panel(str(case), f"Rank correlation {rank_correlation(own):.3f}.", _scatter(own, y))
        for case, own in result.tables["partitions"].groupby("case", sort=False)
    ]


def _scatter(table: pd.DataFrame, y: str) -> Figure:
    scale, built = alt.Scale(zero=False, nice=False, padding=12), f"datum.partition == '{BUILT}'"
    dots = alt.Chart().mark_circle()
    return layered(
        table,
        dots.encode(
            alt.X("surrogate:Q", scale=scale, axis=alt.Axis(title="Surrogate", tickCount=4)),
            alt.Y("variance:Q", scale=scale, axis=alt.Axis(title=y, tickCount=5)),
            coloured("partition", {ASSORTED: GREY, BUILT: BLUE}),
            size=alt.when(built).then(alt.value(150)).otherwise(alt.value(22)),
            opacity=alt.when(built).then(alt.value(1)).otherwise(alt.value(0.5)),
            tooltip=[alt.Tooltip(f"{name}:Q", format=".3~g") for name in ("surrogate", "variance")],
        ),
    )
