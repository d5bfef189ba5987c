"""The variance of refined strata beside uniform batches' and Algorithm 1's, on public data.

python -m benchmarks.strata DATA_FOLDER

Every method gets the same standardised float32 features and the same seeds. Variance is the exact
objective, averaged over the seeds. `benchmarks.speed` measures the times.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.tables import print_table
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


def cells(name: str, features: np.ndarray, sizes: list[int], seeds: int) -> list[str]:
    row = [f"{name}, {len(features):,} × {features.shape[1]:,}"]
    for k in sizes:
        ratios = [variance_ratios(features, k, build(), seeds) for build in DISCREPANCIES.values()]
        uniform, paper = zip(*ratios, strict=True)
        row += [" / ".join(f"{x:.2f}" for x in uniform), " / ".join(f"{x:.3f}" for x in paper)]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the files named in SETS")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[16, 64])
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    print(f"Each variance is over that of refined strata, as {' / '.join(DISCREPANCIES).upper()}.")
    columns = [f"{name}, k = {k}" for k in options.sizes for name in ("uniform", "Algorithm 1")]
    sets = standardised_sets(options.folder, options.sets)
    print_table(["set", *columns], (cells(*one, options.sizes, options.seeds) for one in sets))


if __name__ == "__main__":
    main()
