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
# Vega groups rows in plain JavaScript objects, where these keys are taken. An invisible word
# joiner makes each an ordinary one.
_RENAMED = {
    name: f"{name}\N{WORD JOINER}"
    for name in (
        *("__proto__", "constructor", "toString", "toLocaleString", "valueOf", "hasOwnProperty"),
        *("isPrototypeOf", "propertyIsEnumerable", "__defineGetter__", "__defineSetter__"),
        *("__lookupGetter__", "__lookupSetter__"),
    )
}


@dataclass(frozen=True, eq=False)
class Figure:
    chart: alt.TopLevelMixin  # refers to its tables by name
    tables: dict[str, pd.DataFrame]

    def spec(self) -> dict[str, Any]:
        """Vega-Lite, with the tables as its datasets."""
        # Without the default theme's fixed size, a chart fills the place it is given.
        spec = self.chart.to_dict(validate=False, context={"top_level": False})
        tables = {name: _drawable_table(table) for name, table in self.tables.items()}
        return spec | _COMPACT | {"datasets": tables}


def drawable(text: str) -> str:
    """For a user's text that goes into a chart's description. Its tables are seen to already."""
    return _RENAMED.get(text, text)


def _drawable_table(table: pd.DataFrame) -> pd.DataFrame:
    texts = table.select_dtypes(exclude=["number", "bool"])
    clashing = [name for name, column in texts.items() if column.isin(_RENAMED).any()]
    return table.assign(**{name: table[name].replace(_RENAMED) for name in clashing})
