"""MATLAB files: v5 to v7 through SciPy, and v7.3, which is HDF5 with its own conventions."""

from pathlib import Path
from typing import Any

import numpy as np

from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.arrays import flatten, tables_from_arrays
from vardass_engine.data.files.readers.hdf5 import open_self_contained
from vardass_engine.data.files.table import Table
from vardass_engine.errors import InputError


def read(path: Path, options: ReadOptions) -> list[Table]:
    import h5py
    from scipy.io import loadmat

    if h5py.is_hdf5(path):
        with open_self_contained(path) as file:
            content = {name: _from_hdf5(file[name]) for name in file if not name.startswith("#")}
    else:
        content = {
            name: _from_v5(value)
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


def _from_v5(value: Any) -> Any:
    from scipy import sparse
    from scipy.io.matlab import MatlabOpaque

    if sparse.issparse(value):
        return value.toarray()
    if isinstance(value, MatlabOpaque):
        return None
    if value.dtype.names and value.size == 1:
        return {name: _from_v5(value[name].item()) for name in value.dtype.names}
    return (
        _from_cells([_from_v5(cell) for cell in value.ravel()]) if value.dtype == object else value
    )


def _from_hdf5(item: Any) -> Any:
    import h5py
    from scipy import sparse

    if "MATLAB_object_decode" in item.attrs:
        return None
    if "MATLAB_sparse" in item.attrs:
        shape = (int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1)
        matrix = sparse.csc_array(tuple(item[part][()] for part in ("data", "ir", "jc")), shape)
        matrix.check_format()
        return matrix.toarray()
    if isinstance(item, h5py.Group):
        return {name: _from_hdf5(item[name]) for name in item}
    if item.attrs.get("MATLAB_empty"):
        return np.empty(0)
    values = item[()].T  # MATLAB is column-major
    if h5py.check_ref_dtype(item.dtype):
        return _from_cells([_from_hdf5(item.file[reference]) for reference in values.ravel()])
    if item.attrs.get("MATLAB_class") == b"char":
        return np.array(["".join(map(chr, row)) for row in values])
    return values


def _from_cells(cells: list[Any]) -> Any:
    """A cell array of single values is a column; any other holds arrays, known by number."""
    if all(isinstance(cell, np.ndarray) and cell.size <= 1 for cell in cells):
        return np.array([cell.item() if cell.size else "" for cell in cells])
    return {str(at + 1): cell for at, cell in enumerate(cells)}
