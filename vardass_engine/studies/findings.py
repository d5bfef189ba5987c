"""A sweep's results in sentences."""

from typing import TYPE_CHECKING

from vardass_engine.studies.choice import Choice
from vardass_engine.studies.point import NOT_RUN
from vardass_engine.training.config import SOURCE_ONLY, VERDICT_SEEDS

if TYPE_CHECKING:
    from vardass_engine.studies.results import Results

_FATES = {
    NOT_RUN: "No run was started for {}.",
    "stopped": "The run was stopped at {}.",
    "interrupted": "The run was interrupted at {}.",
    "cancelled": "The run was cancelled at {}.",
    "deleted": "The run was deleted for {}.",
    "unreadable": "The run cannot be read for {}.",
}


def headline(results: "Results") -> str:
    swept = results.sweep.swept
    if results.table.empty:
        return f"No value of {swept.symbol} has a finished run."
    parts = [
        f"{arm} takes {f'any {swept.symbol}' if _is_flat(results, arm) else swept.at(choice.value)}"
        + ("" if choice.accuracy is None else f" and reaches {choice.accuracy:.1%}")
        for arm, choice in _compared(results).items()
        if choice.value is not None
    ]
    if not parts:
        return f"No value of {swept.symbol} can be chosen."
    return f"Choosing without target labels, {'; '.join(parts)}."


def details(results: "Results") -> list[str]:
    swept, config, table = results.sweep.swept, results.sweep.config, results.table
    if table.empty or (not results.labelled and any(point.diverged for point in results.points)):
        return []
    if not results.labelled:
        return ["The target has no labels, so accuracy cannot be checked."]
    sentences = []
    if results.difference:
        verdict = f"{results.difference.outcome}: {results.difference}"
        subject = "the gap is" if results.difference.outcome == "inconclusive" else config.candidate
        sentences.append(f"Against {config.baseline}, {subject} {verdict}.")
    elif config.seeds < VERDICT_SEEDS:
        sentences.append(f"A verdict would need {VERDICT_SEEDS} seeds.")
    timed = table.groupby(["arm", "value"])["equal_time_accuracy"].mean().dropna()
    at_equal_time = [
        f"{arm} reaches {timed[arm, choice.value]:.1%}"
        for arm, choice in _compared(results).items()
        if (arm, choice.value) in timed
    ]
    if at_equal_time:
        sentences.append(f"At equal time, {' and '.join(at_equal_time)}.")
    oracles = [
        f"{choice.oracle_accuracy:.1%} for {arm} ({swept.at(choice.oracle_value)})"
        for arm, choice in _compared(results).items()
        if choice.oracle_value is not None
    ]
    if oracles:
        sentences.append(f"An oracle that reads target labels gets {' and '.join(oracles)}.")
    unadapted = table[table["arm"] == SOURCE_ONLY].groupby("value")["accuracy"].mean().dropna()
    if unadapted.empty:
        return sentences
    span = " to ".join(dict.fromkeys(f"{a:.1%}" for a in (unadapted.min(), unadapted.max())))
    return [*sentences, f"Source-only reaches {span}."]


def _compared(results: "Results") -> dict[str, Choice]:
    """The choices of the arms that a verdict is about."""
    arms = results.sweep.config.candidate, results.sweep.config.baseline
    return {arm: results.choices[arm] for arm in arms if arm in results.choices}


def _is_flat(results: "Results", arm: str) -> bool:
    """As uniform batches are in T, which they have no use for."""
    scores = results.table[results.table["arm"] == arm].groupby("value")["score"].mean()
    return scores.count() > 1 and scores.nunique() == 1


def gaps(results: "Results") -> list[str]:
    """What became of the values that have no result or no score."""
    swept, sentences = results.sweep.swept, []
    for state, sentence in _FATES.items():
        values = [point.value for point in results.points if point.state == state]
        if values and not (state == NOT_RUN and results.live):
            sentences.append(sentence.format(swept.at(*values)))
    sentences += [
        f"The run failed at {swept.at(point.value)}. {point.error}"
        for point in results.points
        if point.state == "failed"
    ]
    diverged = {point.value: point.diverged for point in results.points if point.diverged}
    sentences += [
        f"At {swept.at(value)}: {' '.join(map(str, own))}" for value, own in diverged.items()
    ]
    scored = results.table.groupby("value")["score"].count().drop([*diverged], errors="ignore")
    if unscored := scored.index[scored == 0].tolist():
        sentences.append(f"There is no score for {swept.at(*unscored)}: models or data are gone.")
    return sentences


def cautions(results: "Results") -> list[str]:
    """Reasons to doubt a choice or a chart."""
    swept, table, sentences = results.sweep.swept, results.table, []
    if len(collapsed := table[table["collapsed"].fillna(False)]):
        where, arms = swept.at(*collapsed["value"].unique()), ", ".join(collapsed["arm"].unique())
        sentences.append(f"At {where}, some models ({arms}) give every target row one class.")
    if results.labelled and len(late := table[table["equal_time_step"].isna()]):
        arms = ", ".join(late["arm"].unique())
        sentences.append(f"Points are missing at equal time ({arms}): no step was logged so soon.")
    if swept.name != "lambda_":
        return [*sentences, f"The score has been tested for choosing λ, not {swept.symbol}."]
    sentences.append("The score is a guide, and its choice can be worse than the default λ.")
    ends = {results.sweep.values[0], results.sweep.values[-1]} - {0}
    if at_an_end := [arm for arm, choice in results.choices.items() if choice.value in ends]:
        arms = " and ".join(at_an_end)
        sentences.append(f"The choice for {arms} is at an end of the range, so try a wider one.")
    return sentences


def equal_time(results: "Results | None") -> str:
    """Exactly what the accuracy at equal time is."""
    known = results and results.equal_seconds
    seconds = f"{known:.{1 if known >= 1 else 3}f} s, " if known else ""
    pooled = bool(results and results.sweep.swept.is_free)
    return (
        f"At each arm's last logged step within {seconds}about the quickest arm's "
        f"{'median ' * pooled}time, rebuilds included."
    )
