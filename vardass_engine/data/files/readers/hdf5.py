"""HDF5 files of named arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.arrays import tables_from_arrays
from vardass_engine.data.files.table import Table
from vardass_engine.errors import InputError

if TYPE_CHECKING:
    import h5py


def read(path: Path, options: ReadOptions) -> list[Table]:
    import h5py

    arrays = {}

    def collect(name: str, item: h5py.HLObject) -> None:
        if "pandas_type" in item.attrs:
            raise InputError(
                f"{path.name} is a pandas store, which needs unpickling. Save it with to_parquet."
            )
        if not isinstance(item, h5py.Dataset) or not item.shape:
            return
        if h5py.check_string_dtype(item.dtype):
            arrays[name] = item.asstr("utf-8")[()].astype(str)
        elif item.dtype.names:
            for field in item.dtype.names:
                values = item[field]
                arrays[field] = np.char.decode(values) if values.dtype.kind == "S" else values
        else:
            arrays[name] = item[()]

    with open_self_contained(path) as file:
        file.visititems(collect)
    return tables_from_arrays(path.name, arrays, options)


@contextmanager
def open_self_contained(path: Path) -> Iterator["h5py.File"]:
    """HDF5 has three ways to point at other files, and an upload must not read the server's."""
    import h5py

    with h5py.File(path, "r") as file:

        def leads_outside(name: str, link: object) -> str | None:
            if isinstance(link, h5py.HardLink):
                item = file[name]
                return (
                    name
                    if isinstance(item, h5py.Dataset) and (item.is_virtual or item.external)
                    else None
                )
            return name if isinstance(link, h5py.ExternalLink) else None

        if name := file.visititems_links(leads_outside):
            raise InputError(
                f"{path.name}: {name!r} points to another file. Save the data in one file."
            )
        yield file
