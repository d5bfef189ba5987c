"""Runs as small tables: one run's arms and settings, and several runs side by side."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from vardass_engine.runs.folder import Run
from vardass_engine.settings import title


def seed_table(run: Run) -> pd.DataFrame:
    """Each model's last `accuracy`, by `arm` and `seed`. It has no arm that diverged."""
    sound = run.sound_arms
    rows = [
        (arm, seed, accuracy)
        for arm, about in run.arms.items()
        if about["target_accuracy"] and arm in sound
        for seed, accuracy in zip(run.config.seed_values, about["target_accuracy"], strict=True)
    ]
    return pd.DataFrame(rows, columns=["arm", "seed", "accuracy"]).astype({"accuracy": float})


def arm_table(run: Run) -> pd.DataFrame:
    """Each arm's accuracy (`mean`, `min`, `max`), `seconds`, and their `ratio` to the baseline.

    An arm that diverged has that step in `diverged`, and no accuracy.
    """
    steps = {own.arm: own.step for own in verdict.diverged} if (verdict := run.verdict) else {}
    seconds = pd.Series({arm: about["seconds"] for arm, about in run.arms.items()}, dtype=float)
    table = seed_table(run).groupby("arm")["accuracy"].agg(["mean", "min", "max"])
    table = table.reindex(seconds.index).rename_axis("arm")
    table["diverged"] = pd.Series(steps, dtype=float)
    return table.assign(seconds=seconds, ratio=seconds / seconds[run.config.baseline]).reset_index()


def settings_in_words(run: Run) -> dict[str, str]:
    return {title(name): _words(value) for name, value in asdict(run.config).items()}


def differences(runs: Mapping[str, Run]) -> pd.DataFrame:
    """What is not the same in all the runs: a row for each setting, and a column for each run."""
    table = pd.DataFrame(
        {
            name: {"Data": f"{run.data_name} ({run.data_hash[:6]})", **settings_in_words(run)}
            | {"Start": "a trained model" if run.start_file.exists() else "new weights"}
            for name, run in runs.items()
        }
    )
    return table[table.nunique(axis=1) > 1]


def score_alike(runs: Iterable[Run]) -> bool:
    """Whether the runs are all scored on the same rows. The first seed picks those held out."""
    splits = {
        (run.data_hash, run.config.holdout, run.config.holdout and run.config.first_seed)
        for run in runs
    }
    return len(splits) == 1


def _words(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(value) or "none"
    return (
        "automatic" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
    )
