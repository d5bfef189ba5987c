"""Trustworthiness and time of our UMAP maps beside plain umap-learn's, on the same features.

python benchmarks/maps.py [DATA_FOLDER]
"""

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np
import umap
from sklearn.manifold import trustworthiness

import vardass_engine as ve
from vardass_engine.exploring.view import View, input_view, model_view
from vardass_engine.projection.settings import UmapSettings
from vardass_engine.projection.umap_fit import fit_umap

Case: TypeAlias = tuple[str, View, View | None]  # a name, the features, and their anchor's


def cases(folder: Path | None) -> Iterator[Case]:
    demo = ve.digits()
    yield "demo inputs", input_view(demo), None
    saved = ve.compare(seeds=1).checkpoints()
    views = {step: model_view(demo, ve.load_model(file)) for step, file in saved.items()}
    last = views.pop(max(views))
    yield "demo, last checkpoint", last, None
    for step in list(views)[::3]:
        yield f"demo, step {step}, aligned", views[step], last
    for name in ("amazon-reviews", "gas-drift") if folder else ():
        yield name, input_view(ve.load_dataset(*sorted(Path(folder or "", name).iterdir()))), None


def scored(fit: Callable[[np.ndarray], np.ndarray], features: np.ndarray) -> str:
    start = time.perf_counter()
    points = fit(features)
    seconds = time.perf_counter() - start
    return f"{trustworthiness(features, points, n_neighbors=15):.3f} in {seconds:.1f} s"


def main() -> None:
    plain = umap.UMAP().fit_transform
    for fit in (plain, partial(fit_umap, settings=UmapSettings())):  # compile both
        fit(np.random.default_rng(0).normal(size=(4200, 8)).astype(np.float32))
    print("| features | ours | umap-learn |")
    for name, view, anchor in cases(Path(sys.argv[1]) if sys.argv[1:] else None):
        start = fit_umap(anchor.features[view.drawn], UmapSettings()) if anchor else None
        ours = partial(fit_umap, settings=UmapSettings(), anchor=start)
        features = view.features[view.drawn]
        print(f"| {name} | {scored(ours, features)} | {scored(plain, features)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as os.environ["VARDASS_HOME"]:
        main()
