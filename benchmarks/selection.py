"""The accuracy that each label-free score gives up against an oracle when it chooses λ.

python -m benchmarks.selection DATA_FOLDER

It sweeps the default values of λ on the tuning tasks only, for both losses. A case is one task,
loss and arm, and its regret is the best mean accuracy minus that of the chosen value.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import entr, softmax

import vardass_engine as ve
from benchmarks.starting import data_folder, empty_home
from benchmarks.tables import print_table
from benchmarks.tasks import TUNING, load_task
from vardass_engine.runs import recorder
from vardass_engine.studies.class_ami import Outputs, class_ami
from vardass_engine.studies.record import Sweep
from vardass_engine.studies.validation import model_outputs
from vardass_engine.threads import share_cores
from vardass_engine.training.config import LAMBDAS

SEEDS = 3


def information_maximisation(outputs: Outputs) -> float:
    """The entropy of the mean prediction minus the mean entropy of a prediction."""
    chances = softmax(outputs.logits, 1)
    return entr(chances.mean(0)).sum() - entr(chances).sum(1).mean()


def nuclear_norm(outputs: Outputs) -> float:
    return float(np.linalg.norm(softmax(outputs.logits, 1), "nuc"))


def neighbourhood_density(outputs: Outputs) -> float:
    """The mean entropy of a row's soft neighbours, by the cosine of predictions at T = 0.05."""
    chances = softmax(outputs.logits, 1)
    chances /= np.linalg.norm(chances, axis=1, keepdims=True)
    likeness = chances @ chances.T / 0.05
    np.fill_diagonal(likeness, -np.inf)
    return entr(softmax(likeness, 1)).sum(1).mean()


SCORES: dict[str, Callable[[Outputs], float]] = {
    "ClassAMI": class_ami,
    "BNM": nuclear_norm,
    "information maximisation": information_maximisation,
    "SND": neighbourhood_density,
}


def regrets(sweep: Sweep) -> pd.DataFrame:
    """In points, with a row for each arm."""
    config = sweep.config
    rows = [
        {
            "arm": arm,
            "value": point.value,
            "accuracy": 100 * point.run.arms[arm]["target_accuracy"][seed - config.first_seed],
            **{name: score(outputs) for name, score in SCORES.items()},
        }
        for point in sweep.points()
        if point.run and point.state == "finished"
        for arm, seed, outputs in model_outputs(point.run)
        if arm in config.samplers
    ]
    means, table = pd.DataFrame(rows).groupby(["arm", "value"]).mean(), {}
    for arm in config.samplers:
        own = means.loc[arm]
        regret = own["accuracy"].max() - own["accuracy"]
        table[sweep.data_name, config.discrepancy, arm] = {
            **{name: regret[own[name].idxmax()] for name in SCORES},
            "the default λ": regret[config.lambda_],
            "a value at random": regret.mean(),
        }
    return pd.DataFrame(table).T


def report(sweeps: list[Sweep]) -> None:
    cases = pd.concat(map(regrets, sweeps))
    gain = cases.rsub(cases["the default λ"], axis=0)
    summary = {
        "mean": cases.mean(),
        "worst": cases.max(),
        **dict(cases.groupby(level=2).mean().iterrows()),
        "over default": gain.mean(),
        "better": (gain > 1e-9).sum(),
        "worse": (gain < -1e-9).sum(),
    }
    for names, table in ((["task", "loss", "arm"], cases), (["chosen by"], pd.DataFrame(summary))):
        print_table([*names, *table], table.round(1).reset_index().to_numpy(str).tolist())


def main() -> None:
    folder = data_folder(__doc__)
    recorder.LOG_POINTS = 1  # only last models are compared, and logging would double the time
    report(
        [
            ve.sweep(load_task(task, folder), discrepancy=loss, seeds=SEEDS)
            for loss in LAMBDAS
            for task in TUNING
        ]
    )


if __name__ == "__main__":
    share_cores()
    with empty_home():
        main()
