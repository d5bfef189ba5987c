"""One colour for each arm and domain, readable in both themes and with colour blindness."""

from collections.abc import Sequence

import altair as alt
import numpy as np

from vardass_engine.sampling import SAMPLERS
from vardass_engine.training.controls import CONTROLS, SOURCE_ONLY

GREY = "#8b919c"
# After Okabe and Ito.
_SAMPLER_COLOURS = ("#e69f00", "#2b87d9", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")
_CONTROL_COLOURS = ("#9467d8", "#96603f", "#b5ad12")
ARMS = {
    SOURCE_ONLY: GREY,
    **dict(zip(SAMPLERS, _SAMPLER_COLOURS, strict=False)),
    **dict(zip(CONTROLS, _CONTROL_COLOURS, strict=True)),
}
DOMAINS = {"source": "#7a5cd6", "target": "#25b89a"}
CATEGORIES = (
    *("#2b87d9", "#f08a24", "#2fa84f", "#e0454b", "#9467d8", "#17becf"),
    *("#ec7bc0", "#c4bd1c", "#96603f", "#3b4fc4", "#93d16b", "#b0278f"),
)


def arm_colour(arms: Sequence[str], field: str = "arm", room: int = 35) -> alt.Color:
    """`room` is how many letters of names fit in a line of the legend."""
    columns = room // max(map(len, arms), default=1)
    scale = alt.Scale(domain=list(arms), range=[ARMS[arm] for arm in arms])
    legend = alt.Legend(orient="top", title=None, columns=columns, rowPadding=2, columnPadding=8)
    return alt.Color(f"{field}:N", scale=scale, legend=legend)


def apart_from_neighbours(groups: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """For each point, a colour of `CATEGORIES` that its group shares least with those it touches.

    Args:
        groups: `(n,)` numbers from 0.
        neighbours: `(n, m)`, the points next to each on the map.
    """
    count = groups.max() + 1
    touching = np.zeros((count, count))
    np.add.at(touching, (groups[:, None], groups[neighbours]), 1)
    touching += touching.T
    np.fill_diagonal(touching, 0)
    rgb = np.array([list(bytes.fromhex(colour[1:])) for colour in CATEGORIES]) / 255
    likeness = np.exp(-np.square(rgb[:, None] - rgb).sum(-1) / 0.06)
    chosen = np.zeros((count, len(CATEGORIES)))  # one-hot
    for group in np.tile(np.argsort(-touching.sum(1), kind="stable"), 3):
        chosen[group] = 0
        # The second term spreads the colours evenly where any would do.
        chosen[group, (touching[group] @ chosen @ likeness + 0.1 * chosen.sum(0)).argmin()] = 1
    return chosen.argmax(1)[groups]
