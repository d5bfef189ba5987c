"""Datasets kept under their content hash, for workers to open and for runs to refer to."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from vardass_engine.data.domain import Column, Dataset, Domain, Embedding
from vardass_engine.errors import InputError
from vardass_engine.guests import require_room
from vardass_engine.paths import home
from vardass_engine.storage import fingerprint, read_json, write_array, write_json

FORMAT = 1
_DESCRIPTION = "dataset.json"
_ARRAYS = ("features", "labels", "ids", "images")
_whole: dict[Path, object] = {}  # folder → the state of its files when they last matched its hash


def save_dataset(dataset: Dataset) -> str:
    """Store the dataset, unless it is there already and undamaged, and return its hash."""
    key = dataset_hash(dataset)
    if not is_stored(key):
        folder, arrays = dataset_folder(key), _arrays(dataset)
        require_room(sum(values.nbytes for values in arrays.values()))
        for name, values in arrays.items():
            write_array(folder / f"{name}.npy", values)
        write_json(folder / _DESCRIPTION, _describe(dataset))
        _whole[folder] = _state(folder)
    return key


def dataset_hash(dataset: Dataset) -> str:
    arrays = _arrays(dataset)
    return fingerprint(_describe(dataset), list(arrays), *arrays.values())


def dataset_folder(key: str) -> Path:
    return home("datasets") / key


def is_stored(key: str) -> bool:
    """Whether it is here and matches its hash, which is checked again only if a file changes."""
    if not re.fullmatch("[0-9a-f]+", key):
        return False
    folder = dataset_folder(key)
    try:
        state = _state(folder)
        if _whole.get(folder) != state and dataset_hash(read_dataset(folder)) != key:
            return False
    except Exception:  # a missing or damaged file can fail in any way
        return False
    _whole[folder] = state
    return True


def open_dataset(key: str) -> Dataset:
    """The arrays are mapped, not copied into memory."""
    if not is_stored(key):
        raise InputError(
            f"The data with hash {key!r} is not stored here, or is damaged. Load its files again."
        )
    return read_dataset(dataset_folder(key))


def read_dataset(folder: Path) -> Dataset:
    description = read_json(folder / _DESCRIPTION)

    def array(name: str) -> Any:
        file = (folder / _DESCRIPTION).with_name(f"{name}.npy")
        return np.asarray(np.load(file, mmap_mode="c")) if file.exists() else None

    domains = {
        side: Domain(
            name=about["name"],
            feature_names=about["feature_names"] and tuple(about["feature_names"]),
            metadata={name: array(f"{side}.{i}") for i, name in enumerate(about["metadata"])},
            **{name: array(f"{side}.{name}") for name in _ARRAYS},
        )
        for side, about in description["domains"].items()
    }
    return Dataset(
        domains["source"],
        domains.get("target"),
        tuple(Column(**column) for column in description["columns"]),
        tuple(description["notes"]),
        description["embedding"] and Embedding(**description["embedding"]),
    )


def _state(folder: Path) -> dict[str, tuple[int, int]]:
    # Names that start with a dot are another writer's drafts, which may vanish.
    files = {file.name: file.stat() for file in folder.glob("[!.]*")}
    return {name: (about.st_size, about.st_mtime_ns) for name, about in files.items()}


def _describe(dataset: Dataset) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "domains": {
            side: {"name": d.name, "feature_names": d.feature_names, "metadata": list(d.metadata)}
            for side, d in dataset.domains.items()
        },
        "columns": [asdict(column) for column in dataset.columns],
        "notes": dataset.notes,
        "embedding": dataset.embedding and asdict(dataset.embedding),
    }


def _arrays(dataset: Dataset) -> dict[str, np.ndarray]:
    # Metadata files are numbered, so that a column's name never becomes a path.
    return {
        f"{side}.{name}": values
        for side, domain in dataset.domains.items()
        for name, values in [
            *((name, getattr(domain, name)) for name in _ARRAYS),
            *enumerate(domain.metadata.values()),
        ]
        if values is not None
    }
