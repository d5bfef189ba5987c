"""A chart whose description stays the same while its data changes, so that it redraws in place."""

from dataclasses import dataclass
from typing import Any

import altair as alt
import pandas as pd

from vardass_engine.charts.colours import GREY

TABLE = alt.NamedData("table")
_COMPACT = {
    "padding": {"top": 4, "right": 4, "bottom": 2, "left": 2},
    "config": {
        "axis": {"labelPadding": 5, "titlePadding": 7, "titleFontSize": 12},
        "scale": {"invalid": {"color": {"value": GREY}}},  # a missing value hides no row
        "legend": {"labelFontSize": 13, "padding": 0, "offset": 8, "symbolOpacity": 1},
    },
}


@dataclass(frozen=True, eq=False)
class Figure:
    chart: alt.TopLevelMixin  # refers to its tables by name
    tables: dict[str, pd.DataFrame]

    def spec(self) -> dict[str, Any]:
        """Vega-Lite, with the tables as its datasets."""
        # Without the default theme's fixed size, a chart fills the place it is given.
        spec = self.chart.to_dict(validate=False, context={"top_level": False})
        return spec | _COMPACT | {"datasets": dict(self.tables)}


def log_axis(title: str) -> alt.Axis:
    """Ticks at 1, 2 and 5 of each decade, in place of a thicket of grid lines."""
    ticks = [float(f"{digit}e{power}") for power in range(-12, 13) for digit in (1, 2, 5)]
    return alt.Axis(title=title, values=ticks, format=".1~g", labelOverlap="greedy", minExtent=36)
