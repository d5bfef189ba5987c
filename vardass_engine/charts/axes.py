"""Axes that several charts share."""

import altair as alt
import pandas as pd


def doubling(field: str, title: str, values: pd.Series) -> alt.X:
    """A log axis with a tick at each of the values."""
    scale = alt.Scale(type="log", base=2, nice=False, padding=12)
    ticks = sorted(set(values.tolist()))
    return alt.X(f"{field}:Q", scale=scale, axis=alt.Axis(title=title, values=ticks))


def percent(field: str, title: str) -> alt.Y:
    return alt.Y(f"{field}:Q", axis=alt.Axis(title=title, format=".0%", tickCount=6))


def logarithmic(field: str, axis: alt.Axis) -> alt.Y:
    return alt.Y(f"{field}:Q", scale=alt.Scale(type="log", nice=False, padding=10), axis=axis)


def log_axis(title: str) -> alt.Axis:
    """Ticks at 1, 2 and 5 of each decade, in place of a thicket of grid lines."""
    ticks = [float(f"{digit}e{power}") for power in range(-12, 13) for digit in (1, 2, 5)]
    return alt.Axis(title=title, values=ticks, format=".1~g", labelOverlap="greedy", minExtent=36)


def decades(title: str, number_format: str) -> alt.Axis:
    """For a log scale so long that a tick at each power of ten is enough."""
    return alt.Axis(title=title, values=[10.0**p for p in range(-7, 7)], format=number_format)
