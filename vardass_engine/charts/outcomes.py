"""How runs ended: each model's accuracy, each arm's cost, and several runs side by side."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from vardass_engine.charts.colours import CATEGORIES, GREY, arm_colour
from vardass_engine.charts.figure import TABLE, Figure
from vardass_engine.charts.training import complete_steps
from vardass_engine.runs.folder import Run
from vardass_engine.runs.summary import arm_table, seed_table

_ACCURACY = alt.Axis(format=".0%", tickCount=6, title="Target accuracy")
_NOT_FROM_ZERO = alt.Scale(zero=False, padding=12)
_RUN_COLOURS = CATEGORIES[3:]  # the first three look like the samplers'
MAX_RUNS = 6


def seed_accuracies(run: Run) -> Figure:
    """A dot for each seed, and a bar at their mean."""
    base = alt.Chart(TABLE).encode(_arms(run), arm_colour(run.config.arms).legend(None))
    dots = base.mark_circle(size=70, opacity=0.55).encode(
        alt.X("accuracy:Q", scale=_NOT_FROM_ZERO, axis=_ACCURACY),
        tooltip=["arm:N", "seed:Q", alt.Tooltip("accuracy:Q", format=".1%")],
    )
    means = base.mark_tick(thickness=3, size=24, opacity=1).encode(
        x="mean(accuracy):Q",
        tooltip=["arm:N", alt.Tooltip("mean(accuracy):Q", format=".1%", title="mean")],
    )
    return Figure(alt.layer(dots, means), {"table": seed_table(run)})


def training_times(run: Run) -> Figure:
    chart = (
        alt.Chart(TABLE)
        .mark_bar(height=18, cornerRadiusEnd=3)
        .encode(
            alt.X("seconds:Q", title="Training time (s)", axis=alt.Axis(tickCount=6)),
            _arms(run),
            arm_colour(run.config.arms).legend(None),
            tooltip=["arm:N", *(alt.Tooltip(f"{n}:Q", format=".2f") for n in ("seconds", "ratio"))],
        )
    )
    return Figure(chart, {"table": arm_table(run)[["arm", "seconds", "ratio"]]})


def verdicts(runs: Mapping[str, Run]) -> Figure:
    """Each run's difference in accuracy and its interval, if it has one."""
    rows = [
        (name, f"{verdict.sampler} − {verdict.baseline}", gain.mean, gain.low, gain.high)
        for name, run in runs.items()
        if (verdict := run.verdict) and (gain := verdict.difference)
    ]
    table = pd.DataFrame(rows, columns=["run", "difference", "mean", "low", "high"])
    numbers = ["mean", "low", "high"]
    table[numbers] = 100 * table[numbers].astype(float)
    base = alt.Chart(TABLE).encode(
        alt.Y("run:N", sort=None, title=None),
        _run_colour(runs).legend(None),
        tooltip=["run:N", "difference:N", *(alt.Tooltip(f"{n}:Q", format="+.1f") for n in numbers)],
    )
    x = alt.X("low:Q", title="Gain in accuracy (points)", scale=alt.Scale(padding=12))
    zero = alt.Chart(TABLE).mark_rule(color=GREY, strokeDash=[4, 3]).encode(x=alt.datum(0))
    lines = base.mark_rule(strokeWidth=2.5).encode(x, x2="high:Q")
    dots = base.mark_circle(size=110, opacity=1).encode(x="mean:Q")
    return Figure(alt.layer(zero, lines, dots), {"table": table})


def accuracy_curves(runs: Mapping[str, Run]) -> Figure:
    """Each run's candidate and baseline, as means over its seeds."""
    tables = []
    for name, run in runs.items():
        roles = {run.config.candidate: "judged sampler", run.config.baseline: "baseline"}
        means = complete_steps(run.metrics(), "accuracy").groupby(["arm", "step"]).mean()
        means = means.reset_index()
        tables.append(means.assign(run=name, role=means["arm"].map(roles)).dropna())
    dashes = alt.Scale(domain=["judged sampler", "baseline"], range=[[1, 0], [4, 3]])
    key = alt.Legend(orient="top", title=None, symbolType="stroke", symbolStrokeColor=GREY)
    base = alt.Chart(TABLE).encode(
        alt.X("step:Q", title="Training step", scale=alt.Scale(nice=False)),
        alt.Y("accuracy:Q", scale=alt.Scale(zero=False), axis=_ACCURACY),
    )
    lines = base.mark_line(strokeWidth=2).encode(
        _run_colour(runs), alt.StrokeDash("role:N", scale=dashes, legend=key)
    )
    tips = base.mark_point(opacity=0, size=150).encode(
        tooltip=["run:N", "arm:N", "step:Q", alt.Tooltip("accuracy:Q", format=".1%")]
    )
    return Figure(alt.layer(lines, tips), {"table": pd.concat(tables)})


def _arms(run: Run) -> alt.Y:
    axis = alt.Axis(ticks=False, domain=False, labelFontSize=13)
    return alt.Y("arm:N", sort=list(run.config.arms), title=None, axis=axis)


def _run_colour(runs: Mapping[str, Run]) -> alt.Color:
    scale = alt.Scale(domain=list(runs), range=list(_RUN_COLOURS))
    return alt.Color("run:N", scale=scale, legend=alt.Legend(orient="top", title=None))
