"""Accuracy class by class, and confusion matrices. With many classes, the commonest are drawn."""

import altair as alt
import pandas as pd

from vardass_engine.charts.colours import ARMS, arm_colour
from vardass_engine.charts.figure import TABLE, Figure
from vardass_engine.data.domain import class_order
from vardass_engine.runs.confusion import Confusion

BAR_CLASSES, MATRIX_CLASSES = 40, 20
NUMBERED_CLASSES = 12  # past this, a cell is too small for its number
UNKNOWN_MARK = " †"
_INK = "#10151c"


def class_accuracy(confusion: Confusion) -> Figure:
    shown = _commonest(confusion.rows, BAR_CLASSES)
    table = accuracy_table(confusion)
    table = table[table["class"].isin(shown)]
    table = table.assign(**{"class": table["class"].map(_marked(confusion, shown))})
    every = len(shown) == len(confusion.rows)
    title = "Class" if every else f"The {len(shown)} commonest of {len(confusion.rows):,} classes"
    chart = (
        alt.Chart(TABLE)
        .mark_bar()
        .encode(
            alt.X("class:N", sort=None, title=title, axis=_class_axis(shown, 90)),
            alt.XOffset("arm:N", scale=alt.Scale(domain=list(confusion.arms))),
            alt.Y(
                "accuracy:Q",
                title="Target accuracy",
                scale=alt.Scale(domain=[0, 1]),
                axis=alt.Axis(format="%", tickCount=5),
            ),
            arm_colour(confusion.arms, room=90),
            tooltip=["class:N", "arm:N", alt.Tooltip("accuracy:Q", format=".1%"), "rows:Q"],
        )
    )
    return Figure(chart, {"table": table})


def accuracy_table(confusion: Confusion) -> pd.DataFrame:
    """Every class and arm, drawn or not."""
    table = confusion.accuracy.rename_axis(columns="arm").stack(future_stack=True)
    table = table.rename("accuracy").reset_index()
    return table.assign(rows=table["class"].map(confusion.rows))


def confusion_matrix(confusion: Confusion, arm: str, dark: bool = False) -> Figure:
    """Each row is a true class, and sums to 1. Every arm's matrix has the same classes."""
    counts = confusion.counts
    sizes = confusion.rows.reindex(confusion.rows.index.union(counts["predicted"].unique()))
    shown = _commonest(sizes.fillna(0), MATRIX_CLASSES)
    names, rest = _marked(confusion, shown), f"{len(sizes) - len(shown):,} more"
    order = list(dict.fromkeys([*names.values(), *[rest] * (len(sizes) > len(shown))]))
    own = counts[counts["arm"] == arm]
    sides = [own[side].map(names).fillna(rest) for side in ("class", "predicted")]
    cells = pd.MultiIndex.from_product([order, order], names=["class", "predicted"])
    table = own["count"].groupby(sides).sum().reindex(cells, fill_value=0).reset_index()
    table["share"] = (table["count"] / table.groupby("class")["count"].transform("sum")).fillna(0)

    base = alt.Chart(TABLE).encode(
        alt.X("predicted:N", sort=None, title="Predicted class", axis=_class_axis(order, 32)),
        alt.Y("class:N", sort=None, title="True class", axis=_class_axis([], 1)),
        tooltip=["class:N", "predicted:N", alt.Tooltip("share:Q", format=".1%"), "count:Q"],
    )
    # Opacity in place of a colour scale, so that an empty cell suits both themes.
    strength = alt.Scale(type="sqrt", domain=[0, 1], range=[0.04, 1])
    squares = base.mark_rect(color=ARMS[arm]).encode(
        alt.Opacity("share:Q", scale=strength, legend=None)
    )
    numbers = (
        base.transform_filter(f"datum.share >= 0.05 && {int(len(order) <= NUMBERED_CLASSES)}")
        .transform_calculate(percent="round(100 * datum.share)")
        .mark_text(fontSize=11, fontWeight=600)
        .encode(
            text="percent:Q",
            color=alt.when("datum.share > 0.5")
            .then(alt.value(_INK))
            .otherwise(alt.value("white" if dark else _INK)),
        )
    )
    return Figure(alt.layer(squares, numbers), {"table": table})


def key_to_marks(confusion: Confusion) -> str:
    return "† marks a class that the models have no output for." if confusion.unknown else ""


def _commonest(rows: pd.Series, limit: int) -> list[str]:
    return sorted(rows.nlargest(limit).index, key=class_order)


def _marked(confusion: Confusion, classes: list[str]) -> dict[str, str]:
    return {name: name + UNKNOWN_MARK * (name not in confusion.known) for name in classes}


def _class_axis(classes: list[str], room: int) -> alt.Axis:
    """Labels lie level if the longest of them, repeated, fits in `room` characters."""
    level = max(map(len, classes), default=0) * len(classes) <= room
    return alt.Axis(
        labelAngle=0 if level else -60, labelLimit=90, labelOverlap=False, ticks=False, domain=False
    )
