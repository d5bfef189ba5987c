"""Writing a run's metrics, models and result as they come, and the place to resume from."""

import json
import time
from contextlib import suppress

import numpy as np

from vardass_engine.data.split import split_rows
from vardass_engine.data.store import open_dataset
from vardass_engine.errors import InputError
from vardass_engine.models.weights import read_weights, write_weights
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.runs.folder import Run
from vardass_engine.storage import replacing, write_json
from vardass_engine.training.judging import Evidence, judge
from vardass_engine.training.metrics import Metrics, log_steps, measure
from vardass_engine.training.model_file import load_model, save_model
from vardass_engine.training.problem import make_problem
from vardass_engine.training.requirements import target_to_adapt_to
from vardass_engine.training.resuming import restore, state_of
from vardass_engine.training.scoring import Scorer
from vardass_engine.training.trainer import Trainer

# A log embeds thousands of rows in every model, which with images costs as much as many steps.
LOG_POINTS, IMAGE_LOG_POINTS = 36, 5
CURVE_ROWS = 8192  # the most test rows that are scored before the last step
CHECKPOINT_SHARES = (0, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)  # features move most early on
RESUME_FORMAT = "1"
RESUME_SECONDS = 1  # at least this passes between two saves
RESUME_COST = 0.02  # and saving takes at most this share of the time
GUESSED_BYTES_A_SECOND = 3e8  # until a save has been timed


class Recorder:
    def __init__(self, run: Run) -> None:
        config, dataset = run.config, open_dataset(run.data_hash)
        target = target_to_adapt_to(dataset)
        start = load_model(run.start_file) if run.start_file.exists() else None
        self._split = split_rows(target.features, config.holdout, config.first_seed)
        self.trainer = Trainer(make_problem(dataset, self._split, config, start), config)
        model = self.trainer.problem.start
        self._run, self._scorer = run, Scorer(target, self._split, model.class_names)
        self._curve_rows = sample_rows(self._scorer.rows, CURVE_ROWS, stream(0, "curve"))
        points = IMAGE_LOG_POINTS if model.architecture.takes_images else LOG_POINTS
        self._log_steps = log_steps(config, points)
        # A backbone's file is tens of megabytes, so only the first seed's last one is kept.
        self._sparing = model.architecture.has_backbone
        shares = () if self._sparing else CHECKPOINT_SHARES
        self._checkpoint_steps = {round(share * config.steps) for share in shares}
        self._logs: list[list[Metrics]] = []
        self.earlier_seconds = 0.0
        self._resume()
        # Adam keeps two more values for each weight. Many backbones come to gigabytes.
        size = 3 * sum(weights.nbytes for weights in self.trainer.stack.parameters())
        self._plan_next_save(self.earlier_seconds, size / GUESSED_BYTES_A_SECOND)

    def record(self, last: bool) -> None:
        step, config = self.trainer.step, self._run.config
        if last or step in self._checkpoint_steps:
            self._save_models(config.seeds if last and not self._sparing else 1)
        if last:
            self._save_result()
        elif step in self._log_steps:
            predictions = self.trainer.predictions(self._scorer.places[self._curve_rows])
            self._log(self._scorer.correct_among(predictions, self._curve_rows))

    def keep_place(self, seconds: float, *, now: bool) -> None:
        """Save what a resumed run starts from, if that is due. Call it just before a rebuild."""
        if not now and (seconds < self._next_save or self.trainer.step == 0):
            return
        began = time.perf_counter()
        about = {"format": RESUME_FORMAT, "seconds": str(seconds), "logs": json.dumps(self._logs)}
        write_weights(self._run.resume_file, state_of(self.trainer), about)
        self._plan_next_save(seconds, time.perf_counter() - began)

    def _plan_next_save(self, seconds: float, cost: float) -> None:
        self._next_save = seconds + max(RESUME_SECONDS, cost / RESUME_COST)

    def _resume(self) -> None:
        """Without a whole file to resume from, the run starts again, and ends just the same."""
        with suppress(InputError):
            state, about = read_weights(self._run.resume_file)
            if about.get("format") == RESUME_FORMAT:
                restore(self.trainer, state)
                self._logs = json.loads(about["logs"])
                self.earlier_seconds = float(about["seconds"])
        (self._run.folder / "result.json").unlink(missing_ok=True)
        self._rewrite_logs()

    def _rewrite_logs(self) -> None:
        with replacing(self._run.folder / "metrics.jsonl") as draft:
            draft.write_text("".join(json.dumps(rows) + "\n" for rows in self._logs), "utf-8")

    def _log(self, correct: np.ndarray) -> None:
        self._logs.append(measure(self.trainer, correct))
        with (self._run.folder / "metrics.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(self._logs[-1]) + "\n")

    def _save_models(self, seeds: int) -> None:
        config, trainer = self._run.config, self.trainer
        sound = trainer.health.sound.tolist()
        for arm in config.arms:
            for place, seed in enumerate(config.seed_values[:seeds], config.models_of(arm).start):
                model = trainer.problem.trained(trainer.stack, place)
                # The last update may have spoilt a model that no loss has shown to be diverged.
                finite = (values.isfinite().all() for values in model.weights.values())
                if sound[place] and all(finite):
                    save_model(model, self._run.checkpoint_file(arm, seed, trainer.step))

    def _remove_models_of_earlier_stops(self) -> None:
        config, step = self._run.config, self.trainer.step
        for arm in config.arms:
            for seed in config.seed_values:
                for saved, file in self._run.checkpoints(arm, seed).items():
                    if saved > step or saved not in {step, *self._checkpoint_steps}:
                        file.unlink()

    def _save_result(self) -> None:
        config, trainer, scorer = self._run.config, self.trainer, self._scorer
        self._remove_models_of_earlier_stops()
        predictions = trainer.predictions()
        with replacing(self._run.folder / "test_predictions.npz") as draft:
            by_arm = predictions.reshape(len(config.arms), config.seeds, -1)
            np.savez_compressed(draft, rows=self._split.test, classes=by_arm)
        correct = scorer.correct(predictions)
        self._log(correct)
        self._rewrite_logs()  # unlike an appended line, this survives a power cut
        accuracies, seconds = [row["accuracy"] for row in self._logs[-1]], trainer.stopwatch.read()
        arms = {
            arm: {
                "target_accuracy": accuracies[config.models_of(arm)] if scorer.rows else None,
                "seconds": seconds[arm],
            }
            for arm in config.arms
        }
        evidence = Evidence(
            correct,
            scorer.groups,
            [row for rows in self._logs for row in rows],
            seconds,
            stopped=trainer.step < config.steps,
            continued=self._run.start_file.exists(),
            shares_classes=scorer.shares_classes,
            diverged=trainer.health.divergences(),
        )
        result = {"verdict": judge(config, evidence).to_json(), "arms": arms}
        write_json(self._run.folder / "result.json", result)
