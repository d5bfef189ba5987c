"""Every sampler's errors, and balanced against Algorithm 1 in variance and in time.

python -m benchmarks.samplers DATA_FOLDER

Errors are scored with the exact kernel in float64. Times need an idle machine.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import torch
from sklearn.datasets import load_digits
from torch import Tensor

import vardass_engine as ve
from benchmarks.starting import data_folder
from benchmarks.strata import SETS, standardised_sets
from benchmarks.tables import print_table
from benchmarks.tasks import TUNING, load_task
from vardass_engine.discrepancy import DISCREPANCIES, Discrepancy, Kernel
from vardass_engine.exploring.diagnosis import model_gradient_errors
from vardass_engine.exploring.view import model_view
from vardass_engine.sampling import BASELINE, SAMPLERS
from vardass_engine.strata.paper import MAX_ROUNDS, ORDERS, PATIENCE
from vardass_engine.threads import share_cores
from vardass_engine.training.brief import train_briefly
from vardass_engine.training.config import Config
from vardass_engine.variance.curves import variance_curves
from vardass_engine.variance.estimates import batch_estimates

K, STEPS, SEEDS = 64, 100, 3
GAUSSIAN = "2-D Gaussian"
RIVALS = [name for name in SAMPLERS if name != BASELINE]
SETTLE_SECONDS = 0.15  # for the last contender's idle threads to stop spinning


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


def input_sets(folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Counts and readings of very different sizes are standardised; the rest are as stored."""
    for name in ("MNIST", "books"):
        file, side = SETS[name]
        yield name, ve.load_dataset(folder / file).domains[side].features
    yield "UCI digits", load_digits().data
    yield from standardised_sets(folder, ["SURF caltech", "gas batch 6"])
    yield GAUSSIAN, np.random.default_rng(0).normal(size=(4000, 2))


def mean_error(gram: Tensor, plan: ve.Plan) -> float:
    weights = gram.new_zeros(len(plan.indices), len(gram))
    offsets = weights.scatter_add(1, plan.indices, plan.weights.double()) - 1 / len(gram)
    return ((offsets @ gram) * offsets).sum(1).mean().item()


def plain_algorithm_1(features: Tensor, kernel: Kernel, seed: int) -> None:
    """As NumPy would have it, with the rounds, orders and early stop of our compiled one."""
    gram, rng = kernel(features, features).numpy(), np.random.default_rng(seed)
    diagonal, rows = gram.diagonal(), np.arange(len(gram))
    distances, chance = np.empty((len(gram), K)), np.ones(len(gram))
    for h in range(K):
        first = rng.choice(rows, p=chance / chance.sum())
        distances[:, h] = (diagonal + diagonal[first] - 2 * gram[first]).clip(0)
        chance = distances[:, : h + 1].min(1)

    def assign() -> np.ndarray:
        sizes, labels = np.ones(K), np.empty(len(gram), int)
        for i in rng.permutation(rows):
            labels[i] = h = (distances[i] * sizes).argmin()
            sizes[h] += 1
        return labels

    def cost(labels: np.ndarray) -> float:
        return distances[rows, labels] @ np.bincount(labels)[labels]

    costs: list[float] = []
    while len(costs) < MAX_ROUNDS and (not costs or len(costs) - np.argmin(costs) <= PATIENCE):
        labels = min((assign() for _ in range(ORDERS)), key=cost)
        shares = np.eye(K, dtype=gram.dtype)[labels]
        shares /= shares.sum(0).clip(1)
        products = gram @ shares
        distances = diagonal[:, None] - 2 * products + (products * shares).sum(0)
        costs.append(cost(labels))


def against_algorithm_1(features: Tensor, loss: Discrepancy) -> dict[str, float]:
    kernel = loss.kernel(features)
    gram = kernel(features.double(), features.double())
    strata = partial(ve.stratify, features, K, loss, "paper")
    balanced = partial(ve.plan, features, K, loss, "balanced", STEPS)
    paper = np.mean([ve.stratified_variance(features, strata(s), loss) for s in range(SEEDS)])
    errors = {"uniform": ve.uniform_variance(features, K, loss)}
    for name in RIVALS:
        if name != "ordered":  # which needs a target
            plans = [ve.plan(features, K, loss, name, STEPS, seed) for seed in range(SEEDS)]
            errors[name] = float(np.mean([mean_error(gram, plan) for plan in plans]))
    times = milliseconds([balanced, partial(plain_algorithm_1, features, kernel), strata], SEEDS, 2)
    names = ("balanced, ms", "plain Algorithm 1, ms", "compiled, ms")
    ratios = {name: float(paper / error) for name, error in errors.items()}
    return ratios | dict(zip(names, times, strict=True))


def on_input_features(folder: Path) -> None:
    figures = {}
    for name, values in input_sets(folder):
        features = torch.from_numpy(values).float()
        losses = ve.MMD().fit(features[::2], features[1::2]), ve.CORAL(mean_term=False)
        figures[name] = [against_algorithm_1(features, loss) for loss in losses]
    columns = list(figures[GAUSSIAN][0])
    real = [row for name, rows in figures.items() if name != GAUSSIAN for row in rows]
    figures["geometric mean of the real sets"] = [
        {column: geometric_mean(row[column] for row in real) for column in columns}
    ]
    print("Algorithm 1's variance over each sampler's error, and times, as MMD / CORAL.")
    print_table(
        ["set", *columns],
        (
            [name, *(" / ".join(_figure(row[c], c) for row in rows) for c in columns)]
            for name, rows in figures.items()
        ),
    )


def _figure(value: float, column: str) -> str:
    return f"{value:,.0f}" if column.endswith("ms") or value >= 100 else f"{value:.2f}"


def on_trained_features(folder: Path, loss_name: str, k: int) -> Iterator[list[str]]:
    shares: dict[str, list[np.ndarray]] = {name: [] for name in RIVALS}
    for task in TUNING:
        dataset = load_task(task, folder)
        model = train_briefly(dataset, discrepancy=loss_name).model
        source, target = model_view(dataset, model).sides.values()
        loss = DISCREPANCIES[loss_name]().fit(source, target)
        curves = variance_curves(source, target, loss, [k], samplers=RIVALS)
        scalars = batch_estimates(source, target, loss, k, samplers=RIVALS).samplers
        slopes = model_gradient_errors(model, dataset, k, loss, "refined", samplers=RIVALS)
        errors = {
            name: np.array(
                [
                    curves.variance[name][0],
                    scalars[name].rmse ** 2,
                    slopes.discrepancy[name].relative_error ** 2,
                    slopes.task[name].relative_error ** 2,
                ]
            )
            for name in SAMPLERS
        }
        for name in RIVALS:
            shares[name].append(errors[name] / errors[BASELINE])
    means = np.exp(np.log([*shares.values()]).mean(1))
    for at, what in enumerate(("mean embedding", "scalar loss", "its gradient", "task gradient")):
        cells = [f"{100 * share:.3g}%" for share in means[:, at]]
        cells[means[:, at].argmin()] = f"**{cells[means[:, at].argmin()]}**"
        wins = sum(
            np.argmin([own[task][at] for own in shares.values()]) == RIVALS.index("balanced")
            for task in range(len(TUNING))
        )
        yield [loss_name.upper(), str(k), what, *cells, f"{wins} of {len(TUNING)}"]


def main() -> None:
    folder = data_folder(__doc__)
    on_input_features(folder)
    print("\nMean squared errors as shares of uniform's: geometric means over the tuning tasks.")
    print_table(
        ["loss", "k", "error of", *RIVALS, "balanced is least"],
        (
            row
            for loss in DISCREPANCIES
            for k in (Config.batch_size, K)
            for row in on_trained_features(folder, loss, k)
        ),
    )


if __name__ == "__main__":
    share_cores()
    main()
