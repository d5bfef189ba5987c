"""Time `load_dataset` against each format's common Python readers, on 100,000 × 512 float32.

python -m benchmarks.reading [FILE ...]

Every rival does the least that yields a NumPy feature matrix and a label vector. Ours also finds
the roles, checks every value and spells the labels. The readers take turns, with the file cached.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import safetensors.numpy
import scipy.io
import torch
from pyarrow import csv, feather, parquet

from benchmarks.tables import print_table
from vardass_engine.data.files.loading import load_dataset

Readers = dict[str, Callable[[Path], Any]]


def write(path: Path, features: np.ndarray, labels: np.ndarray) -> None:
    arrays: dict[str, Any] = {"features": features, "labels": labels}
    match path.suffix:
        case ".csv" | ".parquet" | ".feather":
            names = [f"f{at}" for at in range(features.shape[1])]
            frame = pl.from_numpy(features, schema=names).with_columns(label=labels)
            writers: Readers = {
                ".csv": frame.write_csv,
                ".parquet": lambda path: parquet.write_table(frame.to_arrow(), path),
                ".feather": lambda path: feather.write_feather(frame.to_arrow(), path),
            }
            writers[path.suffix](path)
        case ".npy":
            np.save(path, features)
        case ".npz":
            np.savez(path, **arrays)
        case ".mat" if path.stem == "v5":
            scipy.io.savemat(path, arrays)
        case ".mat" | ".h5":
            is_matlab = path.suffix == ".mat"
            with h5py.File(path, "w", userblock_size=512 * is_matlab) as file:
                file.update({name: x.T if is_matlab else x for name, x in arrays.items()})
        case ".h5ad":
            obs = pd.DataFrame({"label": labels}, index=np.arange(len(labels)).astype(str))
            anndata.AnnData(features, obs).write_h5ad(path)
        case ".safetensors":
            safetensors.numpy.save_file(arrays, path)
        case ".pt":
            torch.save({name: torch.from_numpy(x) for name, x in arrays.items()}, path)


def table_readers(
    polars: Callable[[Path], pl.DataFrame], arrow: Callable[[Path], pa.Table]
) -> Readers:
    def with_polars(path: Path) -> Any:
        frame = polars(path)
        return frame.drop("label").to_numpy(), frame["label"].to_numpy()

    def with_arrow(path: Path) -> Any:
        table = arrow(path)
        return table.drop_columns("label").to_pandas().to_numpy(), table["label"].to_numpy()

    return {"polars": with_polars, "pyarrow": with_arrow}


def read_hdf5(path: Path) -> Any:
    with h5py.File(path) as file:
        return {name: array[()] for name, array in file.items()}


RIVALS: dict[str, Readers] = {
    "table.csv": table_readers(pl.read_csv, csv.read_csv),
    "table.parquet": table_readers(pl.read_parquet, parquet.read_table),
    "table.feather": table_readers(pl.read_ipc, feather.read_table),
    "array.npy": {"numpy": np.load},
    "arrays.npz": {"numpy": lambda path: dict(np.load(path))},
    "v5.mat": {"scipy": scipy.io.loadmat},
    "v7.3.mat": {"h5py": read_hdf5},
    "arrays.h5": {"h5py": read_hdf5},
    "cells.h5ad": {"anndata": anndata.read_h5ad},
    "arrays.safetensors": {"safetensors": safetensors.numpy.load_file},
    "arrays.pt": {"torch": torch.load},
}


def best_seconds(readers: Readers, path: Path, repeats: int) -> dict[str, float]:
    seconds = dict.fromkeys(readers, float("inf"))
    for _ in range(repeats):
        for name, read in readers.items():
            start = time.perf_counter()
            result = read(path)
            seconds[name] = min(seconds[name], time.perf_counter() - start)
            del result
    return seconds


def measure(name: str, features: np.ndarray, labels: np.ndarray, repeats: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        write(path, features, labels)
        assert np.allclose(load_dataset(path).source.features, features)
        seconds = best_seconds({"ours": load_dataset, **RIVALS[name]}, path, repeats)
        size = path.stat().st_size / 1e6
    ours = seconds.pop("ours")
    rival, best = min(seconds.items(), key=lambda item: item[1])
    return [f"`{name}`", f"{size:.0f}", rival, f"{best:.3f}", f"{ours:.3f}", f"{ours / best:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", default=list(RIVALS), help=" ".join(RIVALS))
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    features = random.standard_normal((arguments.rows, 512), dtype=np.float32)
    labels = random.integers(10, size=arguments.rows)
    print_table(
        ["file", "MB", "fastest rival", "its time (s)", "ours (s)", "ratio"],
        (measure(name, features, labels, arguments.repeats) for name in arguments.files),
    )


if __name__ == "__main__":
    main()
