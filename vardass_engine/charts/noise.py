"""The variance lab's charts, and histograms of what single minibatches give."""

from collections.abc import Mapping
from functools import lru_cache

import altair as alt
import numpy as np
import pandas as pd

from vardass_engine.charts import axes
from vardass_engine.charts.colours import ARMS, GREY, arm_colour
from vardass_engine.charts.figure import TABLE, Figure
from vardass_engine.sampling import STRATIFIED

BINS = 36


def variance_by_size(curves: pd.DataFrame) -> Figure:
    table = curves[curves["variance"] > 0]
    chart = (
        alt.Chart(TABLE)
        .mark_line(point=alt.OverlayMarkDef(size=55), strokeWidth=2.2)
        .encode(
            axes.doubling("batch_size", "Batch size (rows a domain)", curves["batch_size"]),
            axes.logarithmic("variance", axes.log_axis("Variance (log scale)")),
            arm_colour(curves["sampler"].unique().tolist(), "sampler", room=66),
            tooltip=[
                "sampler:N",
                alt.Tooltip("batch_size:Q", title="batch size"),
                alt.Tooltip("variance:Q", format=".3~g"),
                alt.Tooltip("equivalent_size:Q", title="worth a uniform batch of", format=",.0f"),
            ],
        )
    )
    return Figure(chart, {"table": table})


def histograms(
    values: Mapping[str, np.ndarray],
    title: str,
    truth: float,
    truth_name: str,
    first: int | None = None,
) -> Figure:
    """Each sampler's `first` values, in bins that suit all of them, beside the true value."""
    edges = np.histogram_bin_edges(np.concatenate([*values.values(), [truth]]), BINS)
    parts = {
        name: pd.DataFrame(
            {"low": edges[:-1], "high": edges[1:], "batches": np.histogram(own[:first], edges)[0]}
        )
        for name, own in values.items()
    }
    tables = {
        "table": pd.concat(parts, names=["sampler"]).reset_index(level=0),
        "truth": pd.DataFrame({"low": [truth], "name": [truth_name]}),
    }
    return Figure(_histograms(tuple(values), title), tables)


@lru_cache(maxsize=8)
def _histograms(samplers: tuple[str, ...], title: str) -> alt.TopLevelMixin:
    x = alt.X(
        "low:Q",
        axis=alt.Axis(title=title, format=".2~g", tickCount=6),
        scale=alt.Scale(zero=False, nice=False),
    )
    bars = (
        alt.Chart(TABLE)
        .mark_rect(opacity=0.65)
        .encode(
            x,
            alt.Y("batches:Q", axis=alt.Axis(title="Batches", format="d", tickMinStep=1)),
            arm_colour(samplers, "sampler").legend(orient="top", title=None, offset=20),
            x2="high:Q",
            y2=alt.datum(0),
            tooltip=["sampler:N", "batches:Q"],
        )
    )
    truth = alt.Chart(alt.NamedData("truth")).encode(x)
    name = truth.mark_text(align="left", baseline="bottom", y=-2, color=GREY).encode(text="name:N")
    return alt.layer(bars, truth.mark_rule(strokeDash=[4, 3], color=GREY, strokeWidth=1.5), name)


def gradient_bars(gradients: pd.DataFrame) -> Figure:
    samplers = gradients["sampler"].unique().tolist()
    table = gradients.assign(
        loss=gradients["loss"].map({"discrepancy": "Discrepancy", "task": "Task loss"}),
        note=[
            f"{e:.2f}, cosine {c:.2f}"
            for e, c in gradients[["relative_error", "cosine"]].to_numpy()
        ],
    )
    room = alt.Scale(domain=[0, 1.35 * max(table["relative_error"], default=1)], nice=False)
    base = alt.Chart(TABLE).encode(
        alt.X(
            "relative_error:Q",
            title="Relative error (RMS over batches)",
            scale=room,
            axis=alt.Axis(tickCount=6),
        ),
        alt.Y("loss:N", title=None, scale=alt.Scale(paddingInner=0.1, paddingOuter=0.02)),
        alt.YOffset("sampler:N", sort=samplers),
    )
    notes = base.mark_text(align="left", dx=5, dy=0, color=GREY).encode(text="note:N")
    return Figure(
        alt.layer(base.mark_bar().encode(arm_colour(samplers, "sampler", room=66)), notes),
        {"table": table},
    )


def staleness_curves(staleness: pd.DataFrame) -> Figure:
    table = staleness.assign(period=[f"T = {period}" for period in staleness["rebuild_every"]])
    shades = alt.Scale(
        domain=table["period"].unique().tolist(), range=["#79c0f7", ARMS[STRATIFIED], "#5b54c9"]
    )
    lines = (
        alt.Chart(TABLE)
        .mark_line(point=True, strokeWidth=2.2)
        .encode(
            alt.X(
                "age:Q",
                title="Steps since the rebuild (square-root scale)",
                scale=alt.Scale(type="sqrt"),
                axis=alt.Axis(values=[0, 10, 25, 50, 100, 200]),
            ),
            axes.percent("share", "Share of uniform's variance"),
            alt.Color("period:N", scale=shades, legend=alt.Legend(orient="top", title=None)),
            tooltip=["period:N", "age:Q", alt.Tooltip("share:Q", format=".0%")],
        )
    )
    level = alt.Chart(alt.NamedData("uniform")).encode(y="share:Q")
    uniform = level.mark_rule(color=ARMS["uniform"], strokeDash=[4, 3], strokeWidth=1.5)
    name = level.mark_text(text="uniform", align="left", x=4, dy=9, color=ARMS["uniform"])
    return Figure(
        alt.layer(uniform, name, lines), {"table": table, "uniform": pd.DataFrame({"share": [1.0]})}
    )
