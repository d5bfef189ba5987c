"""NumPy, safetensors and PyTorch files. None of them is ever unpickled in full."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.arrays import flatten, tables_from_arrays
from vardass_engine.data.files.table import Table
from vardass_engine.errors import InputError

_OBJECTS = (
    "holds Python objects, which can't be loaded safely. "
    "Save numbers as a plain array, and text with .astype(str)."
)


def read_numpy(path: Path, options: ReadOptions) -> list[Table]:
    with path.open("rb") as file:
        name = "array"
        try:
            content = np.load(file, allow_pickle=False)
            if isinstance(content, np.ndarray):
                fields = content.dtype.names
                arrays = {field: content[field] for field in fields} if fields else {name: content}
            else:
                arrays = {}
                for name in content:
                    if name not in options.ignore_columns:
                        arrays[name] = content[name]
        except ValueError as error:
            if "Object arrays" in str(error):
                raise InputError(f"{path.name}: {name!r} {_OBJECTS}") from error
            raise
    if {"indptr", "indices", "format"} <= arrays.keys():
        from scipy import sparse

        arrays = {"array": sparse.load_npz(path).toarray()}
    arrays = {
        name: np.char.decode(values) if values.dtype.kind == "S" else values
        for name, values in arrays.items()
    }
    return tables_from_arrays(path.name, arrays, options)


def read_safetensors(path: Path, options: ReadOptions) -> list[Table]:
    from safetensors import safe_open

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
    import torch

    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{path.name} is damaged or holds Python objects, which can't be loaded safely. "
            "Save a tensor, or a dictionary of tensors and lists."
        ) from error
    if (
        isinstance(content, tuple | list)
        and len({getattr(item, "shape", None) for item in content}) > 1
    ):
        content = {f"item {at + 1}": item for at, item in enumerate(content)}  # (features, labels)
    named = flatten(content, "" if isinstance(content, dict) else "tensor")
    return tables_from_arrays(
        path.name, {name: _to_numpy(value) for name, value in named.items()}, options
    )


def _to_numpy(value: Any) -> np.ndarray:
    import torch

    if isinstance(value, list | tuple) and value and isinstance(value[0], torch.Tensor):
        value = torch.stack(list(value))
    if not isinstance(value, torch.Tensor):
        return np.asarray(value)
    if value.is_floating_point() and value.dtype not in (torch.half, torch.float, torch.double):
        value = value.float()
    return value.detach().to_dense().numpy()
