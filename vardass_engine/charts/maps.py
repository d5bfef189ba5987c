"""Rows as points on a map. Tables have `x` and `y` from −1 to 1."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from vardass_engine.charts.colours import ARMS, CATEGORIES, DOMAINS, GREY, apart_from_neighbours
from vardass_engine.charts.figure import TABLE, Figure, drawable
from vardass_engine.data.domain import class_order
from vardass_engine.projection.neighbours import nearest

PICK, BRUSH = "pick", "brush"
TOOLTIP = ("id", "label", "prediction", "domain", "stratum")
NO_VALUE = "(none)"
_SHAPES = {"source": "circle", "target": "triangle-up"}
_FIXED = {NO_VALUE: GREY, "right": "#9db4c9", "wrong": "#e0454b", **DOMAINS}


@dataclass(frozen=True)
class Colouring:
    """How the `colour` column is drawn: by name, along a scale, or as the colours that it holds."""

    title: str = ""
    names: tuple[str, ...] = ()
    numeric: bool = False

    def encoding(self) -> alt.Color:
        if self.numeric:
            scale = alt.Scale(scheme=alt.SchemeParams("viridis", extent=[0.1, 0.95]))
            return alt.Color("colour:Q", scale=scale, legend=alt.Legend(title=drawable(self.title)))
        if not self.names:
            return alt.Color("colour:N", scale=None)
        colours = [_FIXED.get(n, CATEGORIES[i]) for i, n in enumerate(self.names)]
        scale = alt.Scale(domain=list(map(drawable, self.names)), range=colours)
        legend = alt.Legend(title=drawable(self.title), symbolOpacity=1, labelLimit=110)
        return alt.Color("colour:N", scale=scale, legend=legend)


def colour_by(title: str, values: pd.Series, points: np.ndarray) -> tuple[Colouring, np.ndarray]:
    """The colouring that suits the values, and the `colour` column for it."""
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return Colouring(title, numeric=True), values.to_numpy(float)
    texts = values.fillna("").astype(str).replace("", NO_VALUE)
    if texts.nunique() > len(CATEGORIES):
        return Colouring(), distinct_colours(pd.factorize(texts)[0], points)
    return Colouring(title, tuple(sorted(texts.unique(), key=class_order))), texts.to_numpy()


def distinct_colours(groups: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each point's colour, such that groups which touch on the map differ."""
    groups = np.unique(groups, return_inverse=True)[1]
    if groups.max() >= 2048:  # as with ids: few points share a value, so any colours will do
        return np.array(CATEGORIES)[groups % len(CATEGORIES)]
    return np.array(CATEGORIES)[apart_from_neighbours(groups, nearest(points, points, 12)[0])]


def point_map(
    table: pd.DataFrame, colouring: Colouring, marked: pd.DataFrame | None = None
) -> Figure:
    """With `marked` rows, even none, the map takes clicks and a brush.

    Args:
        table: `row`, `x`, `y`, `colour`, `domain` and `lit`, and the tooltip's columns.
        marked: `x`, `y` and `size` of rings to draw.
    """
    size = float(np.clip(90_000 / len(table), 16, 60))
    chart = _point_map(
        colouring, _tips(table), tuple(table["domain"].unique()), size, marked is not None
    )
    return Figure(chart, {"table": table} | ({} if marked is None else {"marked": marked}))


@lru_cache(maxsize=32)
def _point_map(
    colouring: Colouring, tips: tuple[str, ...], sides: tuple[str, ...], size: float, live: bool
) -> alt.TopLevelMixin:
    shapes = alt.Scale(domain=list(sides), range=[_SHAPES[side] for side in sides])
    key = alt.Legend(title=None, orient="top", symbolFillColor=GREY, symbolOpacity=1, offset=4)
    points = (
        alt.Chart(TABLE)
        .mark_point(
            filled=True, size=size, clip=True, aria=False, cursor="pointer" if live else "default"
        )
        .encode(
            **_axes(),
            color=colouring.encoding(),
            shape=alt.Shape("domain:N", scale=shapes, legend=key if len(sides) > 1 else None),
            opacity=alt.when("datum.lit").then(alt.value(0.85)).otherwise(alt.value(0.07)),
            tooltip=[f"{name}:N" for name in tips],
        )
    )
    if not live:
        return points
    plain, shifted = (
        f"[pointerdown[{key}event.shiftKey], window:pointerup] > window:pointermove!"
        for key in ("!", "")
    )
    selections = (
        alt.selection_point(PICK, fields=["row"], toggle=False, on="click[!event.shiftKey]"),
        alt.selection_interval(BRUSH, on=plain, translate=False, zoom=False),
        alt.selection_interval(
            "view", bind="scales", translate=shifted, zoom="wheel![event.ctrlKey]"
        ),
    )
    rings = (
        alt.Chart(alt.NamedData("marked"))
        .mark_point(color="#ff2d6f", strokeWidth=1.8, opacity=1, clip=True, tooltip=False)
        .encode(**_axes(), size=alt.Size("size:Q", scale=None))
    )
    return alt.layer(rings, points.add_params(*selections)).resolve_scale(size="independent")


def batch_map(rows: pd.DataFrame, batch: pd.DataFrame, sampler: str) -> Figure:
    """A batch over the grey rows of the map.

    Args:
        rows: `x`, `y`, and whether the batch `missed` the row's stratum.
        batch: `x`, `y`, `domain`, `id`, `stratum`, `weight`, and `area`, which is 1 for uniform.
    """
    unit = float(np.clip(4200 / len(batch), 25, 150))
    return Figure(_batch_map(sampler, _tips(batch), unit), {"table": rows, "batch": batch})


@lru_cache(maxsize=32)
def _batch_map(sampler: str, tips: tuple[str, ...], unit: float) -> alt.TopLevelMixin:
    missed = alt.when("datum.missed")
    rows = (
        alt.Chart(TABLE)
        .mark_circle(size=14, aria=False)
        .encode(
            **_axes(),
            color=missed.then(alt.value(_FIXED["wrong"])).otherwise(alt.value(GREY)),
            opacity=missed.then(alt.value(0.5)).otherwise(alt.value(0.22)),
        )
    )
    shapes = alt.Scale(domain=list(_SHAPES), range=list(_SHAPES.values()))
    batch = (
        alt.Chart(alt.NamedData("batch"))
        .transform_calculate(size=f"datum.area * {unit}")
        .mark_point(fill=ARMS[sampler], stroke="#1c2430", strokeWidth=1, opacity=0.95)
        .encode(
            **_axes(),
            size=alt.Size("size:Q", scale=None),
            shape=alt.Shape("domain:N", scale=shapes, legend=None),
            tooltip=[*(f"{name}:N" for name in tips), alt.Tooltip("weight:Q", format=".1%")],
        )
    )
    return alt.layer(rows, batch)


def _tips(table: pd.DataFrame) -> tuple[str, ...]:
    return tuple(name for name in ("image", *TOOLTIP, "metadata") if name in table)


def _axes() -> dict[str, Any]:
    """A map's coordinates have no unit, so no axis is drawn."""
    scale = alt.Scale(domain=[-1.05, 1.05], nice=False)
    return {"x": alt.X("x:Q", scale=scale, axis=None), "y": alt.Y("y:Q", scale=scale, axis=None)}
