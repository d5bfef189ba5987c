"""A metric against the step: the mean over seeds, in a band from the lowest to the highest."""

from functools import lru_cache

import altair as alt
import pandas as pd

from vardass_engine.charts import axes
from vardass_engine.charts.colours import GREY, arm_colour
from vardass_engine.charts.figure import TABLE, Figure
from vardass_engine.training.config import Config

_AXES = {
    "variance": ("Variance of the mean embedding", ".2~g"),
    "accuracy": ("Target accuracy", ".0%"),
    "discrepancy": ("Discrepancy (log scale)", ".2~g"),
}


def curve_headings(config: Config) -> dict[str, tuple[str, str]]:
    """Each metric's title, and what it is measured on."""
    return {
        "variance": (
            "Estimator variance",
            f"Each sampler, on the {config.candidate} arm's features.",
        ),
        "accuracy": ("Target accuracy", f"On {config.scored_rows}."),
        "discrepancy": ("Full-data discrepancy", "On fixed rows, with features at unit variance."),
    }


def complete_steps(metrics: pd.DataFrame, metric: str) -> pd.DataFrame:
    """An arm's line ends where a seed diverges, since the survivors' mean would flatter it."""
    values = metrics[["arm", "step", metric]]
    return values[values[metric].notna().groupby([values["arm"], values["step"]]).transform("all")]


def curve(metrics: pd.DataFrame, metric: str, arms: tuple[str, ...], steps: int) -> Figure:
    values = complete_steps(metrics, metric)
    if metric == "discrepancy":
        values = values[values[metric] > 0]
    if values["step"].nunique() < 2:  # no line yet, and a scale with no extent
        values = values[:0]
    table = values.groupby(["arm", "step"])[metric].agg(["mean", "min", "max"]).reset_index()
    hint = pd.DataFrame({"step": [steps / 2], "text": ["Draws live during a run"]})
    return Figure(_chart(metric, arms, steps), {"table": table, "hint": hint[: int(table.empty)]})


@lru_cache(maxsize=32)
def _chart(metric: str, arms: tuple[str, ...], steps: int) -> alt.TopLevelMixin:
    title, number_format = _AXES[metric]
    scale = (
        alt.Scale(type="log", nice=False)
        if metric == "discrepancy"
        else alt.Scale(zero=metric == "variance")
    )
    axis = alt.Axis(format=number_format, title=title, tickCount=6, minExtent=36)
    if metric == "discrepancy":
        axis = axes.log_axis(title)
    exact = ".1%" if metric == "accuracy" else ".3~g"
    base = alt.Chart(TABLE).encode(
        alt.X("step:Q", title="Training step", scale=alt.Scale(domain=[0, steps], nice=False)),
        color=arm_colour(arms),
    )
    band = base.mark_area(opacity=min(0.16, 0.6 / max(len(arms), 1))).encode(
        alt.Y("min:Q", scale=scale, axis=axis), y2="max:Q"
    )
    line = base.mark_line(strokeWidth=2.2).encode(y="mean:Q")
    tips = base.mark_point(opacity=0, size=150).encode(
        y="mean:Q",
        color=alt.value("transparent"),
        tooltip=[
            "arm:N",
            "step:Q",
            *(alt.Tooltip(f"{name}:Q", format=exact) for name in ("mean", "min", "max")),
        ],
    )
    hint = alt.Chart(alt.NamedData("hint")).mark_text(color=GREY, size=14)
    return alt.layer(band, line, tips, hint.encode(x="step:Q", text="text:N"))
