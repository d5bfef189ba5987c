"""The numerical checks of Theorems 1 to 3."""

import altair as alt
import pandas as pd

from vardass_engine.charts import axes
from vardass_engine.charts.colours import GREY
from vardass_engine.charts.figure import Figure
from vardass_engine.charts.paper.panels import (
    BLUE,
    GREEN,
    ORANGE,
    PINK,
    PURPLE,
    RED,
    Panel,
    coloured,
    guide,
    layered,
    lines,
    quartiles,
)
from vardass_engine.charts.paper.steps import strata_map
from vardass_engine.paper import theorem_1
from vardass_engine.paper.result import Result
from vardass_engine.paper.simulation import BATCHES, FAILS, HOLDS, STANDARD_ERRORS


def theorem_1_panels(result: Result) -> list[Panel]:
    regrets = quartiles(result.tables["regret"], ["cloud", "shift"], "regret")
    colours = dict(zip(theorem_1.CLOUDS, (BLUE, PURPLE, GREEN, RED), strict=True))
    curves = lines(
        regrets,
        alt.X("shift:Q", axis=alt.Axis(title="Length of the shift m", tickCount=4)),
        axes.percent("regret", "Regret"),
        coloured("cloud", colours, columns=2),
    )
    examples = [
        Panel(
            f"The {name}",
            "Surrogate {surrogate:.2g}, loss variance {loss_variance:.2g}.".format(**own.iloc[0])
            + " The shift is upwards ↑.",
            strata_map(
                own.join(own.groupby("stratum")[["x", "y"]].mean(), "stratum", rsuffix="2"), 170
            ),
        )
        for name, own in result.tables["example"].groupby("partition", sort=False)
    ]
    caption = (
        f"All partitions of {theorem_1.POINTS} rows into {theorem_1.STRATA}. Median and "
        f"quartiles of {theorem_1.PROBLEMS} clouds."
    )
    return [_formula(result), Panel("Where isotropy fails", caption, curves), *examples]


def theorem_2_panels(result: Result) -> list[Panel]:
    table = result.tables["problems"]
    means = table.groupby("d", as_index=False)[["regret", "random_regret"]].mean()
    choices = {"surrogate's choice": BLUE, "a random partition": GREY}
    regrets = means.set_axis(["d", *choices], axis=1).melt("d", None, "choice", "regret")
    features = axes.doubling("d", "Features d", table["d"])
    correlation = alt.Y("rank_correlation:Q", title="Spearman's ρ", scale=alt.Scale(domain=[0, 1]))
    correlations = quartiles(table, ["d"], "rank_correlation").assign(of="surrogate")
    return [
        Panel(
            "Regret against its bound",
            "A dot for each problem where the surrogate misses. The theorem keeps them below the "
            "dashed line.",
            _bounds(table[table["rank"] > 1]),
        ),
        Panel(
            "Expected regret",
            "The mean over problems, as a share of the least variance.",
            lines(
                regrets,
                features,
                axes.percent("regret", "Regret"),
                coloured("choice", choices),
            ),
        ),
        Panel(
            "Rank correlation of surrogate and target",
            "Over all partitions. Median and quartiles of the problems.",
            lines(
                correlations,
                features,
                correlation,
                coloured("of", {"surrogate": BLUE}).legend(None),
            ),
        ),
    ]


def theorem_3_panels(result: Result) -> list[Panel]:
    gaps = quartiles(result.tables["surrogate"], ["k"], "share_of_surrogate")
    curve = lines(
        gaps.assign(of="truth"),
        axes.doubling("k", "Strata k", gaps["k"]),
        axes.percent("share_of_surrogate", "True variance ÷ (γ² × the surrogate's)"),
        coloured("of", {"truth": BLUE}).legend(None),
    )
    caption = "Its extra terms fade as strata multiply. Median and quartiles of random strata."
    return [_formula(result), Panel("How near the surrogate is", caption, curve)]


def _formula(result: Result) -> Panel:
    base = alt.Chart().encode(
        alt.Y("case:N", title=None, sort=None, axis=alt.Axis(labelLimit=200, labelFlush=False)),
        coloured("assumption", {HOLDS: BLUE, FAILS: ORANGE}),
        tooltip=[alt.Tooltip(f"{name}:Q", format=".4~g") for name in ("formula", "simulated")],
    )
    ratio = alt.X(
        "ratio:Q",
        scale=alt.Scale(zero=False, padding=12, nice=False),
        axis=alt.Axis(title="Simulated variance ÷ formula", tickCount=6, grid=True),
    )
    return Panel(
        "The formula against simulation",
        f"{BATCHES:,} batches a case, ± {STANDARD_ERRORS} standard errors. Stratified batches of "
        "skewed data are not Gaussian.",
        layered(
            result.tables["formula"],
            base.mark_circle(size=90, opacity=1).encode(ratio),
            base.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q"),
            guide(x=alt.XDatum(1)),
        ),
    )


def _bounds(missed: pd.DataFrame) -> Figure:
    names = "d = " + missed["d"].astype(str)
    colours = dict(zip(names.unique(), (BLUE, GREEN, ORANGE, PINK), strict=False))
    scale = alt.Scale(type="log", nice=False, padding=10)
    x = alt.X("bound:Q", scale=scale, axis=axes.decades("Bound K (l − 1) (log scale)", ",.1~%"))
    dots = alt.Chart().mark_circle(size=45, opacity=0.8)
    dots = dots.encode(
        x,
        axes.logarithmic("regret", axes.decades("Regret (log scale)", ",.1~%")),
        coloured("features", colours),
        tooltip=["rank:Q", *(alt.Tooltip(f"{n}:Q", format=",.1%") for n in ("regret", "bound"))],
    )
    limit = alt.Chart().mark_line(color=GREY, strokeDash=[4, 3], strokeWidth=1.5)
    return layered(missed.assign(features=names), dots, limit.encode(x="regret:Q", y="regret:Q"))
