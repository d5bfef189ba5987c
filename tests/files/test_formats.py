"""Every format gives the same rows, and a damaged file of it gives a message."""

import gzip
import subprocess
import sys

import anndata
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import safetensors.numpy
import safetensors.torch
import scipy.io
import torch
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from vardass_engine.errors import ChoiceNeededError, InputError


def write_hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def write_matlab_73(path, x, y, is_sparse=False):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["gnd"] = y[None].astype(float)
        if is_sparse:
            matrix, group = sparse.csc_array(x), file.create_group("fea")
            group.update({"data": matrix.data, "ir": matrix.indices, "jc": matrix.indptr})
            group.attrs["MATLAB_sparse"] = len(x)
        else:
            file["fea"] = x.T


def write_anndata(path, x, y, **parts):
    obs = pd.DataFrame({"cell_type": pd.Categorical(y)}, index=[f"c{i}" for i in range(len(y))])
    anndata.AnnData(x, obs, **parts).write_h5ad(path)


def write_arrow_stream(path, frame):
    table = pa.Table.from_pandas(frame)
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table)


def vectors(rows):
    return pd.DataFrame({"embedding": rows.x.tolist(), "label": rows.y})


LINES = {"orient": "records", "lines": True}
TEXT = {
    "a.csv": lambda p, r: r.frame(label=r.y).to_csv(p, index=False),
    "A.TSV": lambda p, r: r.frame(label=r.y).to_csv(p, sep="\t", index=False),
    "a.jsonl": lambda p, r: r.frame(label=r.y).to_json(p, **LINES),
    "vectors.jsonl": lambda p, r: vectors(r).to_json(p, **LINES),
    "array.jsonl": lambda p, r: r.frame(label=r.y).to_json(p, orient="records", indent=2),
    "a.libsvm": lambda p, r: dump_svmlight_file(r.x, r.y, str(p), zero_based=False),
    "from_zero.dat": lambda p, r: dump_svmlight_file(r.x, r.y, str(p), zero_based=True),
}
BINARY = {
    "a.csv.gz": lambda p, r: r.frame(label=r.y).to_csv(p, index=False),
    "a.jsonl.gz": lambda p, r: r.frame(label=r.y).to_json(p, **LINES),
    "a.xlsx": lambda p, r: r.frame(label=r.y).to_excel(p),
    "a.parquet": lambda p, r: r.frame(label=pd.Categorical(r.y.astype(str))).to_parquet(p),
    "groups.parquet": lambda p, r: r.frame(label=r.y).to_parquet(p, row_group_size=7),
    "vectors.parquet": lambda p, r: vectors(r).to_parquet(p),
    "a.feather": lambda p, r: r.frame(label=r.y).to_feather(p),
    "stream.arrow": lambda p, r: write_arrow_stream(p, vectors(r)),
    "stacked.npy": lambda p, r: np.save(p, np.c_[r.x, r.y]),
    "records.npy": lambda p, r: np.save(p, r.frame(label=r.y).to_records(index=False)),
    "a.npz": lambda p, r: np.savez_compressed(p, X=r.x, y=r.y),
    "big_endian.npz": lambda p, r: np.savez(p, X=r.x.astype(">f8"), y=r.y.astype(">i4")),
    "a.mat": lambda p, r: scipy.io.savemat(p, {"fts": r.x, "labels": r.y[:, None]}),
    "sparse.mat": lambda p, r: scipy.io.savemat(p, {"X": sparse.csc_array(r.x), "Y": r.y}),
    "struct.mat": lambda p, r: scipy.io.savemat(p, {"set": {"X": r.x, "y": r.y}}),
    "cells.mat": lambda p, r: scipy.io.savemat(p, {"X": r.x, "y": r.y.astype(str).astype("O")}),
    "v73.mat": lambda p, r: write_matlab_73(p, r.x, r.y),
    "v73_sparse.mat": lambda p, r: write_matlab_73(p, r.x, r.y, is_sparse=True),
    "a.h5": lambda p, r: write_hdf5(p, features=r.x, labels=r.y.astype("S")),
    "a.h5ad": lambda p, r: write_anndata(p, r.x, r.y),
    "sparse.h5ad": lambda p, r: write_anndata(p, sparse.csr_matrix(r.x), r.y.astype(str)),
    "a.safetensors": lambda p, r: safetensors.numpy.save_file({"x": r.x, "y": r.y}, p),
    "a.pt": lambda p, r: torch.save({"x": torch.tensor(r.x), "y": r.y.tolist()}, p),
    "pair.pt": lambda p, r: torch.save((torch.tensor(r.x), torch.tensor(r.y)), p),
    "rows.pt": lambda p, r: torch.save({"x": [*torch.tensor(r.x)], "y": [*torch.tensor(r.y)]}, p),
    "batches.pt": lambda p, r: torch.save(
        {"features": torch.tensor(r.x).split(16), "labels": torch.tensor(r.y).split(16)}, p
    ),
}
WRITERS = TEXT | BINARY


@pytest.mark.parametrize("name", WRITERS)
def test_format_gives_the_rows(name, rows, load, tmp_path):
    WRITERS[name](tmp_path / name, rows)
    dataset = load(tmp_path / name)
    rows.check(dataset.source, rows.y)
    assert dataset.target is None


@pytest.mark.parametrize("name", [*BINARY, "a.jsonl"])
def test_truncated_file_is_named(name, rows, load, tmp_path):
    path = tmp_path / name
    WRITERS[name](path, rows)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=f"{name}.*(truncated|damaged)"):
        load(path)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.npy", "a.mat", "a.parquet"])
def test_empty_file_is_named(name, load, tmp_path):
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=f"{name} is empty"):
        load(tmp_path / name)


def test_missing_and_unknown_files(load, tmp_path):
    (tmp_path / "a.pkl").write_text("1")
    with pytest.raises(InputError, match="no file"):
        load(tmp_path / "absent.csv")
    with pytest.raises(InputError, match=r"not a known kind.*\.parquet"):
        load(tmp_path / "a.pkl")


def test_anndata_gives_x_unless_an_entry_is_chosen(rows, load, tmp_path):
    path = tmp_path / "cells.h5ad"
    write_anndata(path, np.ones((40, 7)), rows.words, obsm={"X_pca": rows.x})
    assert load(path).source.features.shape == (40, 7)
    source = load(path, array="X_pca").source
    rows.check(source, rows.words)
    assert source.ids[3] == "c3"


def test_libsvm_files_share_the_widest_width(load):
    dataset = load("\ufeff1 1:2 3:4\r\n2 2:1\r\n", "1 4:5\n2 1:1\n", suffix="txt")
    assert dataset.source.features.tolist() == [[2, 0, 4, 0], [0, 1, 0, 0]]
    assert dataset.target.features.tolist() == [[0, 0, 0, 5], [1, 0, 0, 0]]


def test_gzipped_libsvm(load, tmp_path):
    (tmp_path / "a.svm.gz").write_bytes(gzip.compress(b"-1 1:2\n+1 2:3\n"))
    source = load(tmp_path / "a.svm.gz").source
    assert (source.features.tolist(), source.classes) == ([[2, 0], [0, 3]], ["-1", "1"])


def test_scipy_sparse_npz(rows, load, tmp_path):
    sparse.save_npz(tmp_path / "a.npz", sparse.csr_array(rows.x))
    rows.check(load(tmp_path / "a.npz").source, None)


def test_bfloat16(rows, load, tmp_path):
    x = torch.tensor(rows.x).bfloat16()
    safetensors.torch.save_file({"x": x}, tmp_path / "a.safetensors")
    torch.save(x, tmp_path / "a.pt")
    for domain in load(tmp_path / "a.safetensors", tmp_path / "a.pt").domains.values():
        np.testing.assert_array_equal(domain.features, x.float())


def test_pandas_store_is_read_unless_it_has_pickled_columns(rows, load, tmp_path):
    path, frame = tmp_path / "a.h5", rows.frame()
    write_hdf5(
        path,
        **{"df/axis0": np.array(["y", *frame], "S"), "df/axis1": np.arange(40)},
        **{"df/block0_items": np.array(frame.columns, "S"), "df/block0_values": rows.x},
        **{"df/block1_items": np.array(["y"], "S"), "df/block1_values": rows.y[:, None]},
    )
    with h5py.File(path, "a") as file:
        file["df"].attrs["pandas_type"] = "frame"
    rows.check(load(path).source, rows.y)
    with h5py.File(path, "a") as file:
        del file["df/block1_values"]
        file.create_dataset("df/block1_values", (1,), h5py.vlen_dtype(np.uint8))
    with pytest.raises(InputError, match="to_parquet"):
        load(path)


def test_sheets(rows, load, tmp_path):
    def workbook(**sheets):
        with pd.ExcelWriter(tmp_path / "a.xlsx") as writer:
            for name, frame in sheets.items():
                frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
        return tmp_path / "a.xlsx"

    data, about = rows.frame(label=rows.words), pd.DataFrame({"About": ["Measured in May"]})
    rows.check(load(workbook(About=about, Data=data)).source, rows.words)
    rows.check(load(workbook(Target=data, Source=data[:9])).target, rows.words)
    with pytest.raises(ChoiceNeededError) as refusal:
        load(workbook(May=data[:20], June=data))
    assert refusal.value.choices == ("May", "June")
    rows.check(load(tmp_path / "a.xlsx", array="june").source, rows.words)


class Marker:
    """Unpickling it would create a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(rows, load, npy, npz, tmp_path):
    marker = Marker(tmp_path / "unpickled")
    torch.save({"x": marker}, tmp_path / "a.pt")
    objects = np.array([marker] * 40)
    for path in (tmp_path / "a.pt", npy("a", objects), npz(X=rows.x, y=objects)):
        with pytest.raises(InputError, match="Python objects"):
            load(path)
    dataset = load(npz(X=rows.x, y=rows.y, paths=objects))
    rows.check(dataset.source, rows.y)
    assert "'paths' holds Python objects" in dataset.notes[0]
    assert not marker.path.exists()


def test_hdf5_may_not_point_to_another_file(rows, load, tmp_path):
    write_hdf5(tmp_path / "other.h5", x=rows.x)
    write_hdf5(tmp_path / "a.h5", x=h5py.ExternalLink(tmp_path / "other.h5", "x"))
    with pytest.raises(InputError, match="points to another file"):
        load(tmp_path / "a.h5")


def test_weights_are_not_features(load, tmp_path):
    torch.save(torch.nn.Linear(4, 3).state_dict(), tmp_path / "model.pt")
    with pytest.raises(InputError, match="model's weights"):
        load(tmp_path / "model.pt")


def test_importing_the_readers_is_light():
    code = "import sys, vardass_engine.data.files.loading; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "pandas", "scipy"} & set(loaded)
