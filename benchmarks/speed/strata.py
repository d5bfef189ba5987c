"""Refined strata against Algorithm 1, scikit-learn's KMeans and faiss's k-means, as they come.

Every call starts from the same float32 array and ends with a label for each row. Ours is given an
unfitted loss, so it pays for its bandwidth. The variance of each partition is then measured in the
fitted loss's kernel.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import faiss
import numpy as np
import torch
from sklearn.cluster import KMeans

from benchmarks.speed.features import patches
from benchmarks.speed.race import Lap, Row, race
from vardass_engine.discrepancy import DISCREPANCIES, MMD, Discrepancy
from vardass_engine.strata.build import stratify
from vardass_engine.strata.partition import Strata
from vardass_engine.tensors import Array
from vardass_engine.variance.exact import stratified_variance

K, PAPER_ROWS, SIZES = 64, 4000, (10_000, 100_000, 1_000_000)
GPU_K, GPU_SECONDS = 256, 1
REPEATED_KMEANS_ROWS = 10_000  # a larger fit is timed once
MMD_SCORED_ROWS = 2048  # a stratum; past it, the variance is an unbiased estimate
WARM_UP_ROWS = 21_000  # enough for every path of ours, so that no timed call compiles


def rows(data: Path) -> Iterator[Row]:
    features = patches(data, SIZES[-1])[0]
    losses = {name.upper(): build() for name, build in DISCREPANCIES.items()}
    for loss in losses.values():
        strata(features[:WARM_UP_ROWS], K, loss)
        strata(features[: 8 * K], K, loss, "paper")
    for contender in (with_scikit_learn, with_faiss):
        contender(features[:PAPER_ROWS])

    for name, loss in losses.items():
        yield _against_algorithm_1(features[:PAPER_ROWS], name, loss)
    for size in SIZES:
        yield from _against_kmeans(features[:size], losses)
    if torch.cuda.is_available():
        for name, loss in losses.items():
            yield _on_the_card(features, name, loss)


def strata(features: Array, k: int, loss: Discrepancy, method: str = "refined") -> Array:
    return stratify(features, k, loss, method).labels


def with_scikit_learn(features: np.ndarray) -> Array:
    return KMeans(K, random_state=0).fit(features).labels_


def with_faiss(features: np.ndarray) -> Array:
    kmeans = faiss.Kmeans(features.shape[1], K)
    kmeans.train(features)
    return kmeans.assign(features)[1]


def _against_algorithm_1(features: np.ndarray, name: str, loss: Discrepancy) -> Row:
    calls = (partial(strata, features, K, loss, method) for method in ("refined", "paper"))
    ours, theirs = race(*calls, repeats=9)  # ours takes milliseconds, which are noisy
    variance = _scorer(features, loss)
    ratio = variance(theirs) / variance(ours)
    met = theirs.seconds >= 20 * ours.seconds and ratio >= 1
    work = _work(features, K, name)
    return Row(work, ours, "20×, no more variance", met, "Algorithm 1", theirs, _quality(ratio))


def _against_kmeans(features: np.ndarray, losses: dict[str, Discrepancy]) -> Iterator[Row]:
    calls = (partial(strata, features, K, loss) for loss in losses.values())
    *laps, by_faiss = race(*calls, partial(with_faiss, features))
    repeats = 3 if len(features) <= REPEATED_KMEANS_ROWS else 1
    (by_scikit_learn,) = race(partial(with_scikit_learn, features), repeats=repeats)
    for (name, loss), ours in zip(losses.items(), laps, strict=True):
        variance = _scorer(features, loss)
        own = variance(ours)
        for baseline, theirs, speed, target in (
            ("scikit-learn KMeans", by_scikit_learn, 4, "4×, less variance"),
            ("faiss k-means", by_faiss, 1 / 3, "0.33×, less variance"),
        ):
            ratio = variance(theirs) / own
            met = theirs.seconds >= speed * ours.seconds and ratio > 1
            work = _work(features, K, name)
            yield Row(work, ours, target, met, baseline, theirs, _quality(ratio))


def _on_the_card(features: np.ndarray, name: str, loss: Discrepancy) -> Row:
    """The features are on the card already, as a model leaves them."""
    on_card = torch.from_numpy(features).cuda()
    strata(on_card, GPU_K, loss)
    ours, theirs = race(*(partial(strata, x, GPU_K, loss) for x in (on_card, features)))
    variance = _scorer(on_card, loss)
    quality, met = _quality(variance(theirs) / variance(ours)), ours.seconds < GPU_SECONDS
    work = f"{_work(features, GPU_K, name)}, GPU"
    return Row(work, ours, f"under {GPU_SECONDS} s", met, "ours on the CPU", theirs, quality)


def _scorer(features: Array, loss: Discrepancy) -> Callable[[Lap], float]:
    half = len(features) // 2
    fitted = loss.fit(features[:half][:2048], features[half:][:2048])
    max_rows = MMD_SCORED_ROWS if isinstance(loss, MMD) else None

    def variance(lap: Lap) -> float:
        labels = torch.as_tensor(lap.value).unique(return_inverse=True)[1]  # k-means may leave gaps
        return stratified_variance(features, Strata(labels), fitted, max_rows=max_rows)

    return variance


def _work(features: np.ndarray, k: int, name: str) -> str:
    return f"Strata, {len(features):,} × {features.shape[1]}, k = {k}, {name}"


def _quality(ratio: float) -> str:
    return f"their variance is {ratio:.3f}× ours"
