"""Refined strata against Algorithm 1 for variance, and against scikit-learn's KMeans for time.

Every method gets the same standardised float32 features and the same seeds. Variance is the exact
objective, averaged over the seeds. The timed methods take turns, each keeps its best time for each
seed, and those are averaged. Timed calls get an unfitted loss, so that ours pays for its bandwidth.
Several threads need an idle machine. One thread is timed by its CPU time, which a busy one spares.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import torch
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from vardass_engine.data.files.loading import load_dataset
from vardass_engine.data.preparation import Preparation
from vardass_engine.discrepancy import DISCREPANCIES, Discrepancy
from vardass_engine.strata.build import stratify
from vardass_engine.variance.exact import stratified_variance, uniform_variance

# Each name's file, and the side of it to take.
SETS = {
    "SURF amazon": ("office-caltech-surf/amazon_SURF_L10.mat", "source"),
    "SURF caltech": ("office-caltech-surf/caltech_SURF_L10.mat", "source"),
    "SURF dslr": ("office-caltech-surf/dslr_SURF_L10.mat", "source"),
    "SURF webcam": ("office-caltech-surf/webcam_SURF_L10.mat", "source"),
    "DeCAF dslr": ("office-caltech-decaf6/dslr.mat", "source"),
    "DeCAF webcam": ("office-caltech-decaf6/webcam.mat", "source"),
    "MNIST": ("mnist-usps/MNIST_vs_USPS.mat", "source"),
    "USPS": ("mnist-usps/MNIST_vs_USPS.mat", "target"),
    "books": ("amazon-reviews/books_400.mat", "source"),
    "kitchen": ("amazon-reviews/kitchen_400.mat", "source"),
    "gas batch 2": ("gas-drift/batch2.dat", "source"),
    "gas batch 6": ("gas-drift/batch6.dat", "source"),
    "red wine": ("wine-quality/winequality-red.csv", "source"),
    "white wine": ("wine-quality/winequality-white.csv", "source"),
}
COLUMNS = (
    "set",
    "k",
    "uniform ÷ refined",
    "Algorithm 1 ÷ refined",
    "refined, ms",
    "KMeans, ms",
    "KMeans ÷ refined",
)
SETTLE_SECONDS = 0.15  # for the other library's idle threads to stop spinning


def standardised_sets(folder: Path, names: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    for name in names:
        file, side = SETS[name]
        features = load_dataset(folder / file).domains[side].features
        yield name, Preparation.fit({"source": features}).apply(features, "source")


def variance_ratios(features: np.ndarray, k: int, loss: Discrepancy, seeds: int) -> list[float]:
    """Uniform's variance and Algorithm 1's, each over that of refined strata."""
    loss = loss.fit(*np.array_split(features, 2))
    refined, paper = (
        np.mean(
            [
                stratified_variance(features, stratify(features, k, loss, method, seed), loss)
                for seed in range(seeds)
            ]
        )
        for method in ("refined", "paper")
    )
    return [float(uniform_variance(features, k, loss) / refined), float(paper / refined)]


def milliseconds(calls: list[Callable[[int], object]], seeds: int, repeats: int) -> np.ndarray:
    best = np.full((len(calls), seeds), np.inf)
    threaded = torch.get_num_threads() > 1
    clock = time.perf_counter if threaded else time.process_time
    for _, at in product(range(repeats), range(len(calls))):
        time.sleep(SETTLE_SECONDS * threaded)
        for seed in range(seeds):
            start = clock()
            calls[at](seed)
            best[at, seed] = min(best[at, seed], clock() - start)
    return 1000 * best.mean(1)


def measure(features: np.ndarray, k: int, seeds: int, repeats: int) -> list[np.ndarray]:
    """The figures of one row, with one value a loss where they differ."""
    losses = [build() for build in DISCREPANCIES.values()]

    def refined_with(loss: Discrepancy) -> Callable[[int], object]:
        return lambda seed: stratify(features, k, loss, seed=seed)

    def kmeans(seed: int) -> object:
        return KMeans(k, random_state=seed).fit(features)

    uniform, paper = np.array([variance_ratios(features, k, loss, seeds) for loss in losses]).T
    times = milliseconds([*map(refined_with, losses), kmeans], seeds, repeats)
    return [uniform, paper, times[:-1], times[-1:], times[-1] / times[:-1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the files named in SETS")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[16, 64])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    threadpool_limits(options.threads)

    print(f"Pairs are {' / '.join(DISCREPANCIES).upper()}.\n")
    print(f"| {' | '.join(COLUMNS)} |\n{'| --- ' * len(COLUMNS)}|")
    for name, features in standardised_sets(options.folder, options.sets):
        for k in options.sizes:
            figures = measure(features, k, options.seeds, options.repeats)
            cells = [
                " / ".join(f"{value:.{digits}f}" for value in values)
                for values, digits in zip(figures, (2, 3, 1, 1, 2), strict=True)
            ]
            rows, width = features.shape
            print(f"| {name}, {rows:,} × {width:,} | {k} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
