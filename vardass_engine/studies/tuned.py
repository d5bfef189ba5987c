"""The difference between two arms when each has the value that the score gave it."""

import numpy as np

from vardass_engine.data.split import split_rows
from vardass_engine.data.store import is_stored, open_dataset
from vardass_engine.runs.folder import Run
from vardass_engine.training.interval import paired_difference
from vardass_engine.training.model_file import load_model
from vardass_engine.training.requirements import target_to_adapt_to
from vardass_engine.training.scoring import Scorer
from vardass_engine.training.verdict import Difference


def tuned_difference(candidate: Run, baseline: Run) -> Difference | None:
    """The candidate arm of one run minus the baseline arm of another, as a verdict would give it.

    The runs of a sweep share their seeds and test rows, so the difference is still paired.
    """
    config, verdict = candidate.config, candidate.verdict
    if not (
        verdict and verdict.difference and is_stored(candidate.data_hash) and candidate.has_model()
    ):
        return None
    target = target_to_adapt_to(open_dataset(candidate.data_hash))
    split = split_rows(target.features, config.holdout, config.first_seed)
    scorer = Scorer(target, split, load_model(candidate.model_file()).class_names)

    def marks(run: Run, arm: str) -> np.ndarray:
        with np.load(run.folder / "test_predictions.npz") as saved:
            return scorer.correct(saved["classes"][config.arms.index(arm)])

    return paired_difference(
        marks(candidate, config.candidate), marks(baseline, config.baseline), scorer.groups
    )
