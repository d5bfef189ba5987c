"""A chart whose description stays the same while its data changes, so that it redraws in place."""

from dataclasses import dataclass
from typing import Any

import altair as alt
import pandas as pd

TABLE = alt.NamedData("table")


@dataclass(frozen=True, eq=False)
class Figure:
    chart: alt.TopLevelMixin  # refers to its tables by name
    tables: dict[str, pd.DataFrame]

    def spec(self) -> dict[str, Any]:
        """Vega-Lite, with the tables as its datasets."""
        # Without the default theme's fixed size, a chart fills the place it is given.
        spec = self.chart.to_dict(validate=False, context={"top_level": False})
        return spec | {"datasets": dict(self.tables)}
