"""Each section of the paper as an experiment and its panels, for the page and the command alike."""

from collections.abc import Callable
from typing import TypeAlias

from vardass_engine.charts.paper import figures, steps, theorems
from vardass_engine.charts.paper.panels import Panel
from vardass_engine.paper.assignment import figure_3
from vardass_engine.paper.result import Progress, Result
from vardass_engine.paper.stepping import telling_turn
from vardass_engine.paper.surrogates import figure_1, figure_2
from vardass_engine.paper.theorem_1 import theorem_1
from vardass_engine.paper.theorem_2 import theorem_2
from vardass_engine.paper.theorem_3 import theorem_3

Experiment: TypeAlias = Callable[[Progress], Result]

# The experiments that take no settings and no data.
FIXED: dict[str, Experiment] = {
    "theorem-1": theorem_1,
    "theorem-2": theorem_2,
    "theorem-3": theorem_3,
    "figure-1": figure_1,
    "figure-2": figure_2,
    "figure-3": figure_3,
}


def _first_and_kept_round(result: Result) -> list[Panel]:
    kept = result.tables["rounds"].query("kept")["round"].item()
    return [steps.round_panels(result, 1)[0], *steps.round_panels(result, kept)]


def _a_telling_turn(result: Result) -> list[Panel]:
    return steps.turn_panels(result, telling_turn(result.tables["turns"]))


PANELS: dict[str, Callable[[Result], list[Panel]]] = {
    "algorithm-1": _first_and_kept_round,
    "algorithm-2": _a_telling_turn,
    "ablations": steps.ablation_panels,
    "theorem-1": theorems.theorem_1_panels,
    "theorem-2": theorems.theorem_2_panels,
    "theorem-3": theorems.theorem_3_panels,
    "figure-1": figures.figure_1_panels,
    "figure-2": figures.figure_2_panels,
    "figure-3": figures.figure_3_panels,
    "figure-4": figures.figure_4_panels,
    "figure-5": figures.figure_5_panels,
}
