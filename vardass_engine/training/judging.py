"""From the marks, metrics and times of a comparison to its verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vardass_engine.sampling import BASELINE
from vardass_engine.training.config import SOURCE_ONLY, VERDICT_SEEDS, Config
from vardass_engine.training.interval import paired_difference
from vardass_engine.training.metrics import Metrics
from vardass_engine.training.verdict import Difference, Divergence, Verdict, naming

VERDICT_ROWS = 10


@dataclass(frozen=True, eq=False)
class Evidence:
    correct: np.ndarray  # (models, labelled test rows) at the last step
    groups: np.ndarray  # (labelled test rows,), equal for duplicate rows
    metrics: Sequence[Metrics]
    seconds: Mapping[str, float]  # by arm, rebuilds included
    stopped: bool = False
    continued: bool = False
    shares_classes: bool = True  # whether any scored label is a class of the model
    diverged: Sequence[Divergence] = ()


def judge(config: Config, evidence: Evidence) -> Verdict:
    """The candidate's paired difference in accuracy from the baseline, at the last step."""

    def lead(*arms: str) -> Difference:
        first, second = (evidence.correct[config.models_of(arm)] for arm in arms)
        return paired_difference(first, second, evidence.groups)

    withheld = _why_withheld(config, evidence)
    failed = [divergence.arm for divergence in evidence.diverged]
    baseline_seconds = evidence.seconds[config.baseline]
    apart = (SOURCE_ONLY, config.baseline, config.candidate, *failed)
    others = [] if withheld else [arm for arm in config.arms if arm not in apart]
    return Verdict(
        sampler=config.candidate,
        baseline=config.baseline,
        difference=None if withheld else lead(config.candidate, config.baseline),
        over_source_only=None
        if withheld or SOURCE_ONLY in failed
        else lead(config.candidate, SOURCE_ONLY),
        withheld=withheld,
        seeds=config.seeds,
        test_rows=len(evidence.groups),
        held_out=config.holdout > 0,
        continued=evidence.continued,
        variance_ratio=None
        if {config.candidate, BASELINE} & {*failed}
        else _variance_ratio(config.candidate, evidence.metrics),
        time_ratio=evidence.seconds[config.candidate] / baseline_seconds,
        others={arm: lead(arm, config.baseline) for arm in others},
        diverged=[*evidence.diverged],
    )


def _why_withheld(config: Config, evidence: Evidence) -> str | None:
    judged = [
        own.arm for own in evidence.diverged if own.arm in (config.baseline, config.candidate)
    ]
    if judged:
        return f"the {naming(judged)} diverged"
    if evidence.stopped:
        return "the run was stopped before its last step"
    if len(evidence.groups) == 0:
        return "the scored target rows have no labels"
    if not evidence.shares_classes:
        return "none of the target's labels is a class of the source"
    if (rows := len(set(evidence.groups.tolist()))) < VERDICT_ROWS:
        return f"it needs at least {VERDICT_ROWS} distinct labelled test rows, and had {rows}"
    if config.seeds < VERDICT_SEEDS:
        return f"it needs at least {VERDICT_SEEDS} seeds, and the run had {config.seeds}"
    return None


def _variance_ratio(candidate: str, metrics: Sequence[Metrics]) -> float | None:
    """The candidate's variance as a share of uniform's, each averaged over the logged steps."""
    ours, uniform = (
        sum(row["variance"] or 0 for row in metrics if row["arm"] == arm)
        for arm in (candidate, BASELINE)
    )
    return ours / uniform if uniform and candidate != BASELINE else None
