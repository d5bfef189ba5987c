"""What the explorer says about a row, a stratum or a set of rows."""

import numpy as np
import streamlit as st

from pages.widgets.scene import Scene
from pages.widgets.text import heading
from pages.widgets.thumbnails import gallery
from vardass_engine.data.files.names import counted
from vardass_engine.spreadsheet import to_csv

SHOWN = 10
CLASSES = 3


def of_row(scene: Scene, row: int, neighbours: dict[str, np.ndarray]) -> None:
    about = scene.described(np.array([row]))
    facts = [
        f"{name} {about[name][0]}" for name in ("label", "prediction") if about.get(name, [""])[0]
    ]
    heading(", ".join([f"{about['domain'][0].capitalize()} row {about['id'][0]}", *facts]))
    st.html(
        "".join(
            gallery(f"Nearest in the {side}", scene.described(rows))
            for side, rows in neighbours.items()
        )
    )


def of_stratum(scene: Scene, stratum: int) -> None:
    about, order = scene.strata.table.loc[stratum], scene.strata.by_typicality(stratum)
    heading(
        f"Stratum {about['stratum']}: {counted(len(order), about['domain'] + ' row')}",
        f"Weight {about['weight']:.1%}, and {scene.strata.shares[stratum]:.1%} of the variance.",
        _class_mix(scene, order),
    )
    ends = {"Most typical": order[:SHOWN], "Most unusual": order[SHOWN:][::-1][:SHOWN]}
    st.html(
        "".join(gallery(title, scene.described(rows)) for title, rows in ends.items() if len(rows))
    )


def of_rows(scene: Scene, rows: np.ndarray, words: str) -> None:
    title = f"{counted(len(rows), 'row')} {words}"
    if len(rows) == 0:
        heading(title)
        return
    sides = scene.rows["domain"].iloc[rows].value_counts(sort=False)
    split = " and ".join(f"{count:,} {side}" for side, count in sides.items())
    strata = len(np.unique(scene.strata.of_row[rows]))
    heading(title, f"{split}, from {strata:,} of the strata.", _class_mix(scene, rows))
    examples = rows[np.unique(np.linspace(0, len(rows) - 1, 2 * SHOWN).astype(int))]
    st.html(gallery("", scene.described(examples)))


def of_nothing() -> None:
    heading(
        "Look closer",
        "Click a point for its stratum and its nearest neighbours, click a stratum in the table,",
        "or drag over a region of the map. Ctrl + scroll zooms, and Shift + drag pans.",
    )


def export(scene: Scene, rows: np.ndarray) -> None:
    st.download_button(
        f"Export {counted(len(rows), 'row')}",
        lambda: to_csv(scene.rows.iloc[rows]),
        "strata.csv",
        "text/csv",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def _class_mix(scene: Scene, rows: np.ndarray) -> str:
    if "label" not in scene.rows:
        return ""
    shares = scene.rows["label"].iloc[rows].replace("", None).value_counts(normalize=True)
    parts = [f"{name} ({share:.0%})" for name, share in shares[shares > 0.005][:CLASSES].items()]
    rest = f" and {len(shares) - len(parts)} more" if len(shares) > len(parts) else ""
    return f"Classes: {', '.join(parts)}{rest}." if parts else ""
