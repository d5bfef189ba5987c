"""Ways to pick rows out of a view."""

import numpy as np
import pandas as pd

from vardass_engine.exploring.view import View
from vardass_engine.projection.neighbours import nearest


def neighbours_of(view: View, row: int, count: int) -> dict[str, np.ndarray]:
    """In each domain, the nearest other rows in feature space."""
    found = {}
    for side, span in view.spans.items():
        rows = span.start + nearest(view.features[[row]], view.features[span], count + 1)[0][0]
        found[side] = rows[rows != row][:count]
    return found


def search(rows: pd.DataFrame, text: str) -> np.ndarray:
    """Rows whose label is `text`; failing that, whose id is; failing that, which contain it."""
    wanted = text.strip().casefold()
    columns = [rows[name].fillna("").str.casefold() for name in ("label", "id") if name in rows]
    for column in columns:
        if (exact := column == wanted).any():
            return np.flatnonzero(exact)
    return np.flatnonzero(np.any([c.str.contains(wanted, regex=False) for c in columns], axis=0))


def within(view: View, points: np.ndarray, x: list[float], y: list[float]) -> np.ndarray:
    """The drawn rows inside a rectangle of their map."""
    low, high = np.sort([x, y]).T
    return view.drawn[((points >= low) & (points <= high)).all(1)]


def positions(view: View, points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Where rows lie on the map. One that is not drawn takes the place of the nearest that is."""
    places = np.searchsorted(view.drawn, rows).clip(max=len(view.drawn) - 1)
    absent = view.drawn[places] != rows
    if absent.any():
        places[absent] = nearest(view.features[rows[absent]], view.features[view.drawn], 1)[0][:, 0]
    return points[places]
