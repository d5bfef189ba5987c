"""Training a run's arms, and writing its metrics, checkpoints and result as they come."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from vardass_engine.data.split import split_rows
from vardass_engine.data.store import open_dataset
from vardass_engine.errors import InputError
from vardass_engine.runs.folder import Run, Status
from vardass_engine.storage import replacing, write_json
from vardass_engine.training.judging import Evidence, judge
from vardass_engine.training.metrics import Metrics, log_steps, measure
from vardass_engine.training.model_file import load_model, save_model
from vardass_engine.training.problem import make_problem
from vardass_engine.training.requirements import target_to_adapt_to
from vardass_engine.training.scoring import Scorer
from vardass_engine.training.trainer import Trainer

# A log embeds every row in every model, which with images costs as much as many steps.
LOG_POINTS, IMAGE_LOG_POINTS = 36, 5
CHECKPOINT_SHARES = (0, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)  # features move most early on
STATUS_SECONDS = 0.5


def execute(run: Run, on_status: Callable[[Status], None] = lambda status: None) -> None:
    """Train until the last step or a request to stop. A failure is recorded and raised again."""
    began, status = time.perf_counter(), Status("running")

    def report(**changes: Any) -> None:
        nonlocal status
        status = replace(status, seconds=time.perf_counter() - began, **changes)
        run.set_status(status)
        on_status(status)

    try:
        report()
        recorder = _Recorder(run)
        report(device=str(recorder.trainer.problem.source.device))
        for step in recorder.trainer.run():
            last = step == run.config.steps or (step > 0 and run.stop_requested)
            recorder.record(step, last)
            if last:
                report(state="finished" if step == run.config.steps else "stopped", step=step)
                return
            if time.perf_counter() - began > status.seconds + STATUS_SECONDS:
                report(step=step)
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        report(state="failed", error=cause)
        raise


def execute_named(name: str) -> None:
    """The worker's job."""
    execute(Run.open(name))


class _Recorder:
    def __init__(self, run: Run) -> None:
        config, dataset = run.config, open_dataset(run.data_hash)
        target = target_to_adapt_to(dataset)
        start = load_model(run.start_file) if run.start_file.exists() else None
        self._split = split_rows(target.features, config.holdout, config.first_seed)
        self.trainer = Trainer(make_problem(dataset, self._split, config, start), config)
        model = self.trainer.problem.start
        self._run, self._scorer = run, Scorer(target, self._split, model.class_names)
        self._metrics: list[Metrics] = []
        points = IMAGE_LOG_POINTS if model.architecture.takes_images else LOG_POINTS
        self._log_steps = log_steps(config, points)
        # A backbone's file is tens of megabytes, so only the first seed's last one is kept.
        self._sparing = model.architecture.has_backbone
        shares = () if self._sparing else CHECKPOINT_SHARES
        self._checkpoint_steps = {round(share * config.steps) for share in shares}

    def record(self, step: int, last: bool) -> None:
        if last or step in self._log_steps:
            self._log(step)
        if last or step in self._checkpoint_steps:
            self._save_models(step, self._run.config.seeds if last and not self._sparing else 1)
        if last:
            self._save_result(stopped=step < self._run.config.steps)

    def _log(self, step: int) -> None:
        rows = measure(self.trainer, self._scorer, step)
        self._metrics += rows
        with (self._run.folder / "metrics.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(rows) + "\n")

    def _save_models(self, step: int, seeds: int) -> None:
        config, trainer = self._run.config, self.trainer
        for arm in config.arms:
            for place, seed in enumerate(config.seed_values[:seeds], config.models_of(arm).start):
                model = trainer.problem.trained(trainer.stack, place)
                save_model(model, self._run.checkpoint_file(arm, seed, step))

    def _save_result(self, stopped: bool) -> None:
        config, trainer, scorer = self._run.config, self.trainer, self._scorer
        predictions = trainer.predictions()
        with replacing(self._run.folder / "test_predictions.npz") as draft:
            by_arm = predictions.reshape(len(config.arms), config.seeds, -1)
            np.savez_compressed(draft, rows=self._split.test, classes=by_arm)
        correct = scorer.correct(predictions)
        accuracies = correct.mean(1).tolist() if scorer.rows else None
        arms = {
            arm: {
                "target_accuracy": accuracies and accuracies[config.models_of(arm)],
                "seconds": trainer.seconds[arm],
            }
            for arm in config.arms
        }
        evidence = Evidence(
            correct,
            scorer.groups,
            self._metrics,
            trainer.seconds,
            stopped=stopped,
            continued=self._run.start_file.exists(),
            shares_classes=scorer.shares_classes,
        )
        result = {"verdict": judge(config, evidence).to_json(), "arms": arms}
        write_json(self._run.folder / "result.json", result)
