"""Algorithms 1 and 2 in the plane, and the ablations."""

import altair as alt
import pandas as pd

from vardass_engine.charts.colours import CATEGORIES, GREY
from vardass_engine.charts.figure import Figure
from vardass_engine.charts.paper.panels import BLUE, Panel, layered
from vardass_engine.paper.result import Result

SQUARE = 330
_STRATUM = alt.Color(
    "stratum:N",
    scale=alt.Scale(domain=[0, *range(1, len(CATEGORIES) + 1)], range=[GREY, *CATEGORIES]),
    legend=None,
)


def strata_map(points: pd.DataFrame, size: int = 45) -> Figure:
    """Points in their `stratum`'s colour, and faint in stratum 0.

    Optional columns: `marked` gives a ring, `centre` a numbered square, and `x2`, `y2` a line.
    """
    # A projection, unlike two scales, keeps the plane's shape in a box of any size.
    base = alt.Chart().encode(_STRATUM, longitude="x:Q", latitude="y:Q")
    base = base.project("identity", reflectY=True)
    opacity = alt.when("datum.stratum > 0").then(alt.value(0.9)).otherwise(alt.value(0.3))
    # Unseen marks as large as any, so that the map keeps its margins from step to step.
    layers = [
        base.mark_square(size=SQUARE, opacity=0),
        base.mark_circle(size=size).encode(opacity=opacity),
    ]
    if "x2" in points:
        links = base.transform_filter("isValid(datum.x2)").mark_rule(strokeWidth=2, opacity=0.7)
        layers.append(links.encode(longitude2="x2:Q", latitude2="y2:Q"))
    if "centre" in points:
        centres = base.transform_filter("datum.centre")
        numbers = centres.mark_text(fontWeight="bold", size=12)
        layers.append(centres.mark_square(size=SQUARE, opacity=1))
        layers.append(numbers.encode(text="stratum:N", color=alt.value("white")))
    if "marked" in points:
        rings = base.transform_filter("datum.marked")
        layers.append(rings.mark_point(size=6 * size, strokeWidth=2.2, opacity=1))
    return layered(points, *layers)


def round_panels(result: Result, number: int) -> list[Panel]:
    history, points = result.tables["rounds"], result.tables["points"]
    points = points[points["round"] == number]
    kept = history["round"][history["kept"]].item()
    change = "Rings mark the first centres."
    if number > 1:
        change = f"Rings mark the rows that moved: {points['marked'].sum()}."
    sizes = ", ".join(map(str, points.groupby("stratum").size()))
    return [
        Panel(
            f"Round {number} of {len(history)}",
            f"{change} Sizes: {sizes}.",
            strata_map(points),
            "A map of the strata",
        ),
        Panel(
            "Variance after each round",
            f"Now {history['share_of_uniform'].iloc[number - 1]:.1%}. Round {kept} is kept.",
            _history(history.assign(now=history["round"] == number)),
        ),
    ]


def turn_panels(result: Result, number: int) -> list[Panel]:
    turns, costs = result.tables["turns"], result.tables["costs"]
    chosen, nearest = turns[["stratum", "nearest"]].iloc[number - 1]
    centres, now = result.tables["centres"], turns["turn"] == number
    points = turns.assign(stratum=turns["stratum"] * (turns["turn"] <= number), marked=now)
    points.loc[now, ["x2", "y2"]] = centres[["x", "y"]].iloc[chosen - 1].tolist()
    points = pd.concat([points.assign(centre=False), centres.assign(centre=True, marked=False)])
    outcome = f"Stratum {chosen} is both the nearest and the cheapest."
    if chosen != nearest:
        outcome = f"Stratum {nearest} is nearer, but {chosen} is smaller, and so cheaper."
    return [
        Panel(
            f"Row {number} of {len(turns)}",
            "It has a ring. Grey rows still wait, and squares are the centres.",
            strata_map(points),
            "A map of the rows assigned so far",
        ),
        Panel("Its cost in each stratum", outcome, _costs(costs[costs["turn"] == number])),
    ]


def ablation_panels(result: Result) -> list[Panel]:
    first = result.tables["starts"].groupby("method")["share_of_uniform"].first()
    return [
        Panel(
            f"{str(method)[0].upper()}{str(method)[1:]}: {first[method]:.1%}",
            "Strata of {} to {} rows.".format(
                *points["stratum"].value_counts().agg(["min", "max"])
            ),
            strata_map(points, 24),
        )
        for method, points in result.tables["points"].groupby("method", sort=False)
    ]


def _history(history: pd.DataFrame) -> Figure:
    base = alt.Chart().encode(
        alt.X(
            "round:Q",
            scale=alt.Scale(nice=False, zero=False, padding=12),
            axis=alt.Axis(title="Round", format="d", tickMinStep=1),
        ),
        alt.Y(
            "share_of_uniform:Q",
            scale=alt.Scale(zero=False, padding=20),
            axis=alt.Axis(title="Share of uniform's variance", format=".1~%", tickCount=6),
        ),
        tooltip=["round:Q", alt.Tooltip("share_of_uniform:Q", format=".1%")],
    )
    return layered(
        history,
        base.mark_line(color=BLUE, point=alt.OverlayMarkDef(color=BLUE, size=30), strokeWidth=2.2),
        base.transform_filter("datum.now").mark_point(color=BLUE, size=225, opacity=1),
        base.transform_filter("datum.kept").mark_text(text="kept", dy=17, color=GREY),
    )


def _costs(costs: pd.DataFrame) -> Figure:
    sums = [
        f"{distance:.3g} × ({size} + 1) = {cost:.3g}" + ", the least" * chosen
        for distance, size, cost, chosen in zip(
            *(costs[name] for name in ("distance", "size", "cost", "chosen")), strict=True
        )
    ]
    base = alt.Chart().encode(
        alt.Y("stratum:N", title="Stratum", scale=alt.Scale(paddingInner=0.62, paddingOuter=0.5))
    )
    cost = alt.X("cost:Q", axis=alt.Axis(title="Distance × (size + 1)", tickCount=4, grid=False))
    opacity = alt.when("datum.chosen").then(alt.value(1)).otherwise(alt.value(0.45))
    notes = base.mark_text(align="left", baseline="bottom", x=1, dy=-2, color=GREY, size=13)
    return layered(
        costs.assign(sum=sums),
        base.mark_bar().encode(cost, _STRATUM, opacity=opacity),
        notes.encode(alt.Y("stratum:N", bandPosition=0), text="sum:N"),
    )
