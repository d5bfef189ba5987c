"""AnnData files: X, a layer or an obsm entry as features, and obs as the columns."""

import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa

from vardass_engine import limits
from vardass_engine.data.domain import Column
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.array_names import choose_features
from vardass_engine.data.files.readers.hdf5 import open_self_contained
from vardass_engine.data.files.readers.layout import unique_names
from vardass_engine.data.files.readers.sparse import dense
from vardass_engine.data.files.table import Matrix, Table
from vardass_engine.errors import InputError


def read(path: Path, options: ReadOptions) -> list[Table]:
    import anndata
    from scipy import sparse

    with open_self_contained(path) as file, warnings.catch_warnings(action="ignore"):  # old layouts
        # AnnData makes up a name for each row and column that a sparse X claims and nothing names.
        if "X" in file and (shape := file["X"].attrs.get("shape")) is not None:
            limits.require_table(path.name, int(shape[0]), int(shape[1]), itemsize=0)
        data = anndata.read_h5ad(path)
    by_gene = {"X": data.X, **{f"layers/{name}": values for name, values in data.layers.items()}}
    matrices = {
        name: values for name, values in {**by_gene, **data.obsm}.items() if values is not None
    }
    if not matrices:
        raise InputError(f"{path.name} has neither X nor an obsm entry.")
    chosen = choose_features(
        path.name, list(matrices), options.array and options.array.removeprefix("obsm/")
    )
    values = matrices[chosen]
    values = dense(path.name, values) if sparse.issparse(values) else np.asarray(values)
    genes = tuple(unique_names(data.var_names.tolist())) if chosen in by_gene else None
    cells = {"obs_names": pa.chunked_array([pa.array(data.obs_names)])}
    for name, column in data.obs.items():
        cells[str(name)] = pa.chunked_array([pa.array(column)])
        if column.dtype == "category":
            cells[str(name)] = cells[str(name)].cast(cells[str(name)].type.value_type)
    unused = tuple(Column(name, "ignored", "another matrix") for name in matrices if name != chosen)
    return [
        Table(
            path.name,
            cells,
            Matrix(chosen, values, genes),
            aliases={"obs_names": "id"},
            unused=unused,
        )
    ]
