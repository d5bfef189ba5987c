"""Time `load_dataset` on a zip of images against timm in a torchvision DataLoader loop.

python -m benchmarks.embedding ZIP

The rivals get the images already unzipped, and return features only. Ours reads the zip, hashes
it, keeps thumbnails and fills an empty cache. Each builds its model inside the timing.
On a busy machine, set OMP_NUM_THREADS=1 and read the CPU times.
"""

import argparse
import os
import tempfile
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder

from benchmarks.tables import print_table
from vardass_engine.data.images.options import ImageOptions
from vardass_engine.data.loading import load_dataset


def plain_loop(folder: Path, name: str, batch: int, layout: torch.memory_format) -> np.ndarray:
    model = timm.create_model(name, pretrained=True, num_classes=0).eval()
    model = model.to(memory_format=layout)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    loader = DataLoader(ImageFolder(folder, transform), batch, num_workers=1)
    with torch.inference_mode():
        return torch.cat([model(x.contiguous(memory_format=layout)) for x, _ in loader]).numpy()


def ours(archive: Path, name: str, home: Path | None = None) -> np.ndarray:
    with tempfile.TemporaryDirectory() as empty:
        os.environ["VARDASS_HOME"] = str(home or empty)
        return load_dataset(archive, images=ImageOptions(name), device="cpu").source.features


def clocks() -> np.ndarray:
    """Wall time, and the CPU time of this process and its finished workers."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path, help="images as domain/class/image, in one domain")
    parser.add_argument("--backbone", default="resnet18")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    embed = partial(ours, arguments.zip, arguments.backbone)

    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(arguments.zip) as archive:
        archive.extractall(scratch)
        loop = partial(plain_loop, next(Path(scratch).iterdir()), arguments.backbone)
        contenders: dict[str, Callable[[], np.ndarray]] = {
            "timm, batches of 32": partial(loop, 32, torch.contiguous_format),
            "timm, channels last, batches of 8": partial(loop, 8, torch.channels_last),
            "load_dataset": embed,
            "load_dataset, cached": partial(embed, Path(scratch, "home")),
        }
        expected = contenders["load_dataset, cached"]()  # also downloads the weights
        spent: dict[str, list[np.ndarray]] = {name: [] for name in contenders}
        differences = {}
        for _ in range(arguments.rounds):
            for name, contender in contenders.items():
                start = clocks()
                features = contender()
                spent[name].append(clocks() - start)
                differences[name] = np.abs(features - expected).max() / np.abs(expected).max()

    print(f"{len(expected)} images, {arguments.backbone}, {torch.get_num_threads()} CPU threads")
    best = {name: np.min(rounds, axis=0) for name, rounds in spent.items()}
    rows = []
    for name, seconds in best.items():
        figures = np.column_stack([seconds, seconds / best["load_dataset"]]).ravel()
        rows.append([name, *(f"{value:.2f}" for value in figures), f"{differences[name]:.0e}"])
    print_table(["best round", "wall (s)", "÷ ours", "CPU (s)", "÷ ours", "difference"], rows)


if __name__ == "__main__":
    main()
