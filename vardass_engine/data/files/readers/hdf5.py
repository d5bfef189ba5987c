"""HDF5 files of named arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vardass_engine import limits
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.array_names import choose_features
from vardass_engine.data.files.readers.arrays import tables_from_arrays
from vardass_engine.data.files.readers.layout import unique_names
from vardass_engine.data.files.table import Table, as_column, fixed_width
from vardass_engine.errors import InputError

if TYPE_CHECKING:
    import h5py

_SPARSE_PARTS = ("data", "indices", "ir")


def read(path: Path, options: ReadOptions) -> list[Table]:
    import h5py

    arrays: dict[str, np.ndarray] = {}

    def collect(name: str, item: h5py.HLObject) -> None:
        if not isinstance(item, h5py.Dataset) or not item.shape:
            return
        if h5py.check_string_dtype(item.dtype):
            arrays[name] = fixed_width(item.asstr("utf-8")[()])
        elif item.dtype.names:
            arrays.update({field: item[field] for field in item.dtype.names})
        else:
            arrays[name] = item[()]

    with open_self_contained(path) as file:
        if frames := [name for name in file if "pandas_type" in file[name].attrs]:
            chosen = choose_features(path.name, frames, options.array)
            return [_pandas_frame(path.name, file[chosen])]
        file.visititems(collect)
    return tables_from_arrays(path.name, arrays, options)


def _pandas_frame(file: str, group: "h5py.Group") -> Table:
    """What `to_hdf` wrote. pandas' own reader would unpickle parts of it."""
    blocks = [name.removesuffix("_items") for name in group if name.endswith("_items")]
    values = [group.get(f"{block}_values") for block in blocks]
    if not blocks or any(getattr(block, "dtype", np.dtype("O")).kind == "O" for block in values):
        raise InputError(
            f"{file} is a pandas store with pickled parts, which can't be loaded safely. "
            "Save it with to_parquet."
        )
    columns = {
        name: column
        for block, rows in zip(blocks, values, strict=True)
        for name, column in zip(group[f"{block}_items"][()], rows[()].T, strict=True)
    }
    order = group["axis0"][()]
    names = unique_names(
        [name.decode() if isinstance(name, bytes) else str(name) for name in order]
    )
    return Table(
        file, {name: as_column(columns[at]) for name, at in zip(names, order, strict=True)}
    )


@contextmanager
def open_self_contained(path: Path) -> Iterator["h5py.File"]:
    """HDF5 has three ways to point at other files, and an upload must not read the server's.

    An array that was never written takes no room in the file, so the sizes are checked too.
    """
    import h5py

    claims: list[limits.Claim] = []
    with h5py.File(path, "r") as file:

        def leads_outside(name: str, link: object) -> str | None:
            item = file[name] if isinstance(link, h5py.HardLink) else None
            if not isinstance(item, h5py.Dataset):
                return name if isinstance(link, h5py.ExternalLink) else None
            if item.is_virtual or item.external:
                return name
            # A sparse matrix's values are one long list, which says nothing of its rows.
            is_list = item.ndim == 1 and name.rpartition("/")[2] in _SPARSE_PARTS
            shape = () if is_list else item.shape or ()
            claims.append((shape, item.nbytes if is_list else item.dtype.itemsize))
            return None

        if name := file.visititems_links(leads_outside):
            raise InputError(
                f"{path.name}: {name!r} points to another file. Save the data in one file."
            )
        limits.require_arrays(path.name, claims)
        yield file
