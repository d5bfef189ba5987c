"""Held-out accuracy with the defaults on every digit pair, and against uniform's own best λ.

python benchmarks/accuracy.py
"""

import os
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np

import vardass_engine as ve
from vardass_engine.data.builtin import DEMO, DIGIT_PAIRS
from vardass_engine.data.split import split_rows
from vardass_engine.runs.folder import Run
from vardass_engine.threads import share_cores
from vardass_engine.training.config import LAMBDAS
from vardass_engine.training.interval import paired_difference

SWEEP = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10)


def accuracy(run: Run, arm: str) -> float:
    return 100 * mean(run.arms[arm]["target_accuracy"])


def marks(run: Run, arm: str) -> np.ndarray:
    """`(seeds, test rows)`, on the demo pair."""
    dataset, scored = ve.digits(), np.load(run.folder / "test_predictions.npz")
    truth = dataset.target.class_numbers(dataset.source.classes)[scored["rows"]]
    return scored["classes"][run.config.arms.index(arm)] == truth


def against_uniforms_best(run: Run) -> None:
    loss = run.config.discrepancy
    sweep = [ve.compare(discrepancy=loss, samplers=["uniform"], lambda_=weight) for weight in SWEEP]
    best = max(sweep, key=lambda other: accuracy(other, "uniform"))
    split = split_rows(ve.digits().target.features, run.config.holdout, run.config.first_seed)
    lead = paired_difference(
        marks(run, "stratified"), marks(best, "uniform"), split.groups[split.test]
    )
    scores = ", ".join(f"{r.config.lambda_:g}: {accuracy(r, 'uniform'):.1f}" for r in sweep)
    print(f"Uniform by λ: {scores}.")
    print(f"Stratified at λ = {run.config.lambda_:g} against the best of them: {lead}.")


def main() -> None:
    for loss in LAMBDAS:
        print("\n|", loss, "| source-only | uniform | stratified | difference | verdict", end="")
        print(" | variance | time |")
        runs = {}
        for pair in DIGIT_PAIRS:
            run = runs[pair] = ve.compare(ve.digits(pair), discrepancy=loss)
            cells = [
                run.data_name,
                *(f"{accuracy(run, arm):.1f}" for arm in run.config.arms),
                str(run.verdict.difference).replace(" points", "").replace("95% interval ", ""),
                run.verdict.outcome,
                f"{run.verdict.variance_ratio:.0%}",
                f"{run.verdict.time_ratio:.1f}×",
            ]
            print("|", " | ".join(cells), "|", flush=True)
        against_uniforms_best(runs[DEMO])


if __name__ == "__main__":
    share_cores()
    with TemporaryDirectory() as os.environ["VARDASS_HOME"]:
        main()
