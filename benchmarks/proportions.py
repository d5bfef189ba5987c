"""Whether unequal class proportions explain the tasks on which adapting loses to source-only.

python -m benchmarks.proportions DATA_FOLDER

The target is thinned, by its labels, to the source's proportions. It is then small, so all its rows
are trained on and scored.
"""

from statistics import mean

import numpy as np

import vardass_engine as ve
from benchmarks.starting import data_folder, empty_home
from benchmarks.tables import print_table
from benchmarks.tasks import load_task
from vardass_engine.data.domain import Dataset
from vardass_engine.threads import share_cores
from vardass_engine.training.config import LAMBDAS, VERDICT_SEEDS
from vardass_engine.training.requirements import target_to_adapt_to

LOSING = ("SURF dslr → webcam", "SURF webcam → dslr", "gas 2 → 6")


def matched(dataset: Dataset) -> Dataset:
    source, target, rng = dataset.source, target_to_adapt_to(dataset), np.random.default_rng(0)
    assert target.labels is not None
    shares = np.bincount(source.class_numbers(source.classes)) / len(source)
    members = [np.flatnonzero(target.labels == name) for name in source.classes]
    total = min(len(own) / share for own, share in zip(members, shares, strict=True))
    rows = np.concatenate(
        [
            rng.permutation(own)[: max(round(total * share), 1)]
            for own, share in zip(members, shares, strict=True)
        ]
    )
    return ve.make_dataset(
        source.features,
        target.features[rows],
        source_labels=source.labels,
        target_labels=target.labels[rows],
    )


def gains(dataset: Dataset) -> str:
    cells = []
    for loss in LAMBDAS:
        run = ve.compare(
            dataset, samplers=["stratified"], discrepancy=loss, seeds=VERDICT_SEEDS, holdout=0
        )
        unadapted, adapted = (mean(arm["target_accuracy"]) for arm in run.arms.values())
        cells.append(f"{100 * (adapted - unadapted):+.1f}".replace("-", "−"))
    return " / ".join(cells)


def main() -> None:
    folder = data_folder(__doc__)
    print("Stratified − source-only in points, as CORAL / MMD.")
    datasets = {task: load_task(task, folder) for task in LOSING}
    print_table(
        ["task", "as it is", "with the source's proportions"],
        ([task, gains(data), gains(matched(data))] for task, data in datasets.items()),
    )


if __name__ == "__main__":
    share_cores()
    with empty_home():
        main()
