"""MATLAB files: v5 to v7 through SciPy, and v7.3, which is HDF5 with its own conventions."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from vardass_engine import limits
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.arrays import flatten, tables_from_arrays
from vardass_engine.data.files.readers.hdf5 import open_self_contained
from vardass_engine.data.files.readers.sparse import dense
from vardass_engine.data.files.table import Table
from vardass_engine.errors import InputError

_VALUE_BYTES = {"logical": 1, "int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "single": 4}


def read(path: Path, options: ReadOptions) -> list[Table]:
    import h5py
    from scipy.io import loadmat

    if h5py.is_hdf5(path):
        with open_self_contained(path) as file:
            seen: set[Any] = set()
            content = {
                name: _from_hdf5(path.name, file[name], seen)
                for name in file
                if not name.startswith("#")
            }
    else:
        _require_v5_fit(path)
        content = {
            name: _from_v5(path.name, value)
            for name, value in loadmat(path).items()
            if not name.startswith("__")
        }
    arrays = flatten(content, "")
    if opaque := [name for name, values in arrays.items() if values is None]:
        raise InputError(
            f"{path.name}: {opaque[0]!r} is a MATLAB table, string or categorical, which only "
            "MATLAB can read. Save it with table2array, cellstr or double."
        )
    return tables_from_arrays(path.name, arrays, options)


def _require_v5_fit(path: Path) -> None:
    from scipy.io import whosmat

    with suppress(TypeError):  # an opaque value has no shape, and is refused once it is read
        found = whosmat(path, chars_as_strings=False)
        limits.require_arrays(path.name, ((s, _VALUE_BYTES.get(kind, 8)) for _, s, kind in found))


def _from_v5(file: str, value: Any) -> Any:
    from scipy import sparse
    from scipy.io.matlab import MatlabOpaque

    if sparse.issparse(value):
        return dense(file, value)
    if isinstance(value, MatlabOpaque):
        return None
    if value.dtype.names and value.size == 1:
        return {name: _from_v5(file, value[name].item()) for name in value.dtype.names}
    if value.dtype == object:
        return _from_cells([_from_v5(file, cell) for cell in value.ravel()])
    return value


def _from_hdf5(file: str, item: Any, seen: set[Any]) -> Any:
    import h5py
    from scipy import sparse

    if "MATLAB_object_decode" in item.attrs:
        return None
    if item.attrs.get("MATLAB_empty"):
        return np.empty(0)
    if item in seen:  # MATLAB writes each value out, and repeats would multiply the checked size
        raise ValueError("it refers to one array twice")
    seen.add(item)
    if "MATLAB_sparse" in item.attrs:
        shape = (int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1)
        matrix = sparse.csc_array(tuple(item[part][()] for part in ("data", "ir", "jc")), shape)
        return dense(file, matrix)
    if isinstance(item, h5py.Group):
        return {name: _from_hdf5(file, item[name], seen) for name in item}
    values = item[()].T  # MATLAB is column-major
    if h5py.check_ref_dtype(item.dtype):
        return _from_cells([_from_hdf5(file, item.file[link], seen) for link in values.ravel()])
    if item.attrs.get("MATLAB_class") == b"char":
        return np.array(["".join(map(chr, row)) for row in values])
    return values


def _from_cells(cells: list[Any]) -> Any:
    """A cell array of single values is a column; any other holds arrays, known by number."""
    if all(isinstance(cell, np.ndarray) and cell.size <= 1 for cell in cells):
        return np.array([cell.item() if cell.size else "" for cell in cells])
    return {str(at + 1): cell for at, cell in enumerate(cells)}
