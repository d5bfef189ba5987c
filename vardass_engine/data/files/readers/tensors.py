"""NumPy, safetensors and PyTorch files. None of them is ever unpickled in full."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from vardass_engine import limits
from vardass_engine.data.domain import Column
from vardass_engine.data.files.names import key, listing, names_label
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers import npy
from vardass_engine.data.files.readers.array_names import is_essential
from vardass_engine.data.files.readers.arrays import flatten, tables_from_arrays
from vardass_engine.data.files.readers.sparse import dense
from vardass_engine.data.files.table import Table
from vardass_engine.errors import InputError


def read_numpy(path: Path, options: ReadOptions) -> list[Table]:
    npy.require_fit(path)
    with path.open("rb") as file:
        content = _unless_pickled(partial(np.load, file, allow_pickle=False))
        if isinstance(content, np.lib.npyio.NpzFile):
            found = {name: _unless_pickled(partial(content.get, name)) for name in content}
        elif content is not None and content.dtype.names:
            found = {field: content[field] for field in content.dtype.names}
        else:
            found = {"array": content}
    pickled = [name for name, values in found.items() if values is None]
    for name in pickled:
        if (len(found) == 1 or is_essential(name, options)) and name not in options.ignore_columns:
            raise InputError(
                f"{path.name}: {name!r} holds Python objects, which can't be loaded safely. "
                "Save numbers as a plain array, and text with .astype(str)."
            )
    if {"indptr", "indices", "format"} <= found.keys():
        from scipy import sparse

        found = {"array": dense(path.name, sparse.load_npz(path))}
    arrays = {name: values for name, values in found.items() if values is not None}
    first, *others = tables_from_arrays(path.name, arrays, options)
    if pickled:
        skipped = (Column(name, "ignored", "Python objects") for name in pickled)
        first = replace(first, unused=(*first.unused, *skipped))
        first = first.noting(f"{listing(pickled)} holds Python objects and was left out.")
    return [first, *others]


def _unless_pickled(load: Callable[[], Any]) -> Any:
    try:
        return load()
    except ValueError as error:
        if "Object arrays" in str(error):
            return None
        if "pickle" in str(error):  # NumPy's guess for any unknown file, with advice to trust it
            raise ValueError("no NumPy header") from error
        raise


def read_safetensors(path: Path, options: ReadOptions) -> list[Table]:
    from safetensors import safe_open

    limits.require_memory(path.name, path.stat().st_size)  # no header may claim more than that
    with safe_open(path, "np") as file:
        names = file.keys()
        if not any(file.get_slice(name).get_dtype().startswith(("BF", "F8")) for name in names):
            return tables_from_arrays(
                path.name, {name: file.get_tensor(name) for name in names}, options
            )
    with safe_open(path, "pt") as file:  # NumPy lacks these types
        return tables_from_arrays(
            path.name, {name: _to_numpy(file.get_tensor(name)) for name in names}, options
        )


def read_torch(path: Path, options: ReadOptions) -> list[Table]:
    from vardass_engine.models.torch_file import load_torch_file

    try:
        content = load_torch_file(path)
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{path.name} is damaged or holds Python objects, which can't be loaded safely. "
            "Save a tensor, or a dictionary of tensors and lists, without NumPy arrays."
        ) from error
    if isinstance(content, tuple | list) and len(set(map(_kind, content))) > 1:
        content = {f"item {at + 1}": item for at, item in enumerate(content)}  # (features, labels)
    named = flatten(content, "" if isinstance(content, dict) else "tensor")
    arrays = {name: _to_numpy(_joined(name, value)) for name, value in named.items()}
    return tables_from_arrays(path.name, arrays, options)


def _kind(item: Any) -> tuple:
    return type(item), getattr(item, "ndim", None), getattr(item, "shape", ())[1:]


def _joined(name: str, value: Any) -> Any:
    """A list of tensors holds rows, or the minibatches that a loop appended."""
    import torch

    if not (isinstance(value, list | tuple) and value and isinstance(value[0], torch.Tensor)):
        return value
    rank = value[0].ndim
    are_labels = names_label(key(name)) and any(tensor.sum() != 1 for tensor in value)
    are_batches = rank in (2, 4) or (rank == 1 and are_labels)
    return (torch.cat if are_batches else torch.stack)(list(value))


def _to_numpy(value: Any) -> np.ndarray:
    import torch

    if not isinstance(value, torch.Tensor):
        return np.asarray(value)
    if value.is_floating_point() and value.dtype not in (torch.half, torch.float, torch.double):
        value = value.float()
    return value.detach().to_dense().numpy()
