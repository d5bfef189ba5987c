"""Small files that claim, or unpack to, far more than they hold."""

import gzip
import io
import json
import struct
import zipfile
import zlib
from pathlib import Path

import anndata
import h5py
import numpy as np
import openpyxl
import pyarrow as pa
import safetensors.torch
import scipy.io
import torch
from pyarrow import feather, parquet
from scipy import sparse

from vardass_engine.training.model_file import FORMAT

MANY, WIDE = 10**7, 10**5
STORED = Path(__file__).parents[1] / "runs" / "format-1"
RUN, DATA = "runs/20270104-125024-86374a", "datasets/20f28a515522ee11b7fc2c57"


def npy(shape, kind="<f4"):
    header = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


def zipped(path, files, claims=()):
    """`claims` gives the size that the zip's index states for some of the files."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for name, size in dict(claims).items():
            archive.getinfo(name).file_size = size
    return path


def one_value(shape):
    return sparse.csr_array(([1.0], ([0], [0])), shape)


def unwritten(path, name, shape, **options):
    with h5py.File(path, "a", **options) as file:
        file.create_dataset(name, shape, "f4", chunks=True)


def matlab_5(path):
    scipy.io.savemat(path, {"X": np.ones((3, 5))})
    shapes = (struct.pack("<2i", *shape) for shape in ((3, 5), (MANY, WIDE)))
    path.write_bytes(path.read_bytes().replace(*shapes))


def matlab_73_sparse(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.update({"X/data": [1.0], "X/ir": [0], "X/jc": [0, 1, 1]})
        file["X"].attrs["MATLAB_sparse"] = 10**12


def annotated(path, x):
    anndata.AnnData(x).write_h5ad(path)
    return h5py.File(path, "a")


def annotated_sparse(path):
    with annotated(path, one_value((3, 5))) as file:
        file["X"].attrs["shape"] = (3, 10**9)
        del file["var"]


def annotated_layer(path):
    annotated(path, np.ones((3, 5))).close()
    unwritten(path, "layers/counts", (MANY, WIDE))


def repeated_groups(path):
    """A Parquet footer that lists one row group many times."""
    parquet.write_table(pa.table({"a": np.zeros(10**6)}), path)
    about, one = parquet.read_metadata(path), parquet.read_metadata(path)
    for _ in range(200):
        about.append_row_groups(one)
    about.write_metadata_file(path)


def one_long_text():
    rows = np.zeros(WIDE, np.int32)
    return pa.table({"a": rows, "note": pa.DictionaryArray.from_arrays(rows, ["x" * WIDE])})


def workbook(path, *cells):
    book = openpyxl.Workbook()
    for cell in cells:
        book.active[cell] = 1
    book.save(path)


def tensor_header(path, shape):
    header = json.dumps({"x": {"dtype": "F32", "shape": shape, "data_offsets": [0, 0]}}).encode()
    path.write_bytes(struct.pack("<Q", len(header)) + header)


def nested_lists():
    value = [0.5] * 10
    for _ in range(12):
        value = [value] * 10
    return value


def gzipped(path, block, times):
    path.write_bytes(gzip.compress(block) * times)


def png(side):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT") + chunk(b"IEND")


def images(path, side=8, claims=()):
    zipped(path, {"a.png": png(side), "b.png": png(side)}, claims)


def archive(path, changes=(), claims=()):
    files = {f.relative_to(STORED).as_posix(): f.read_bytes() for f in STORED.rglob("*.*")}
    zipped(path, files | dict(changes), claims)


def model(path, **claimed):
    shape = {"encoder": "mlp", "inputs": 4, "hidden": 4, "bottleneck": 4, "classes": 4} | claimed
    about = dict.fromkeys(("classes", "feature_names", "standardise", "row_norm", "embedding"))
    about |= {"format": FORMAT, "architecture": shape}
    tensors = {
        f"{name}.weight": torch.ones(4, 4) for name in ("hidden", "bottleneck", "classifier")
    }
    safetensors.torch.save_file(tensors, path, {"vardass": json.dumps(about)})


def broadcast():
    return torch.zeros(1).expand(MANY, WIDE)


def predictions():
    return zipped(io.BytesIO(), {"rows.npy": npy((MANY, WIDE))}).getvalue()


MEMORY, ROWS, COLUMNS = "memory or more, and the limit", "rows.*the limit", "columns, and the limit"
UNPACKED, NO_MODEL = r"unpacked, holds 1,000\.0 GB", "not an exported model"
# By file name: what the refusal says, and how to write the file.
CLAIMANTS = {
    "shape.npy": (MEMORY, lambda p: p.write_bytes(npy((MANY, WIDE)))),
    "no_columns.npy": (ROWS, lambda p: p.write_bytes(npy((10**12, 0)))),
    "cut.npy": ("truncated", lambda p: p.write_bytes(npy((WIDE, 4000)))),
    "wide.npy": (COLUMNS, lambda p: np.save(p, np.ones((2, 10**6 + 1), np.uint8))),
    "shape.npz": (MEMORY, lambda p: zipped(p, {"X.npy": npy((MANY, WIDE))})),
    "index.npz": (UNPACKED, lambda p: zipped(p, {"X.npy": npy((2, 2))}, {"X.npy": 10**12})),
    "sparse.npz": (MEMORY, lambda p: sparse.save_npz(p, one_value((WIDE, WIDE)))),
    "shape.mat": (MEMORY, matlab_5),
    "sparse.mat": (MEMORY, lambda p: scipy.io.savemat(p, {"set": {"X": one_value((WIDE, WIDE))}})),
    "v73.mat": (MEMORY, lambda p: unwritten(p, "X", (MANY, WIDE), userblock_size=512)),
    "v73_sparse.mat": (ROWS, matlab_73_sparse),
    "shape.h5": (MEMORY, lambda p: unwritten(p, "X", (MANY, WIDE))),
    "many.h5": (MEMORY, lambda p: [unwritten(p, f"x{at}", (MANY, 10)) for at in range(20)]),
    "sparse.h5ad": (COLUMNS, annotated_sparse),
    "layer.h5ad": (MEMORY, annotated_layer),
    "index.libsvm": (COLUMNS, lambda p: p.write_text("1 1:1\n2 2000000000:1\n")),
    "tall.libsvm": (MEMORY, lambda p: p.write_text("1 1:1\n2 999999:1\n" * 5000)),
    "groups.parquet": (ROWS, repeated_groups),
    "text.parquet": (MEMORY, lambda p: parquet.write_table(one_long_text(), p, store_schema=False)),
    "text.feather": (MEMORY, lambda p: feather.write_feather(one_long_text(), p)),
    "nulls.feather": (
        ROWS,
        lambda p: feather.write_feather(
            pa.table({"a": pa.NullArray.from_buffers(pa.null(), 10**9, [None])}), p, chunksize=10**9
        ),
    ),
    "stray.xlsx": ("furthest filled one, and the limit", lambda p: workbook(p, "A1", "XFD1048576")),
    "far.xlsx": ("furthest filled one, and the limit", lambda p: workbook(p, "XFD1048576")),
    "index.xlsx": (UNPACKED, lambda p: zipped(p, {"sheet": ""}, {"sheet": 10**12})),
    "shape.safetensors": ("damaged", lambda p: tensor_header(p, [MANY, WIDE])),
    "no_columns.safetensors": (ROWS, lambda p: tensor_header(p, [10**12, 0])),
    "broadcast.pt": (MEMORY, lambda p: torch.save(broadcast(), p)),
    "sparse.pt": (
        MEMORY,
        lambda p: torch.save(torch.zeros(MANY, WIDE, layout=torch.sparse_coo), p),
    ),
    "lists.pt": (MEMORY, lambda p: torch.save({"x": nested_lists()}, p)),
    "rows.csv.gz": (ROWS, lambda p: gzipped(p, b"1\n" * 10**6, 1000)),
    "cells.csv.gz": (MEMORY, lambda p: gzipped(p, (b"," * 999 + b"1\n") * 1000, 260)),
    "rows.jsonl.gz": (ROWS, lambda p: gzipped(p, b"1\n" * 10**6, 1000)),
    "wide.csv": (COLUMNS, lambda p: p.write_text("1," * 2 * 10**6)),
    "keys.jsonl": (MEMORY, lambda p: p.write_text("".join(f'{{"{n}":1}}\n' for n in range(20000)))),
    "long_label.csv": (
        MEMORY,
        lambda p: p.write_text("a,label\n" + "0.5,x\n1.5,y\n" * 5000 + "2.5," + "z" * WIDE),
    ),
    "classes.npz": (
        "classes, and the limit",
        lambda p: np.savez(p, X=np.ones((WIDE + 1, 2)), y=np.arange(WIDE + 1)),
    ),
    "pixels.zip": ("the limit of 175,000,000 pixels", lambda p: images(p, side=WIDE)),
    "more_pixels.zip": ("176,890,000 pixels, and the limit", lambda p: images(p, side=13_300)),
    "image.zip": (r"a\.png.*holds 5\.0 GB", lambda p: images(p, claims={"a.png": 5 * 10**9})),
    "index.zip": (UNPACKED, lambda p: images(p, claims={"a.png": 10**12})),
    "run_index.zip": (UNPACKED, lambda p: archive(p, claims={f"{RUN}/run.json": 10**12})),
    "run_text.zip": (MEMORY, lambda p: archive(p, claims={f"{RUN}/run.json": 10**9})),
    "run_scores.zip": (
        MEMORY,
        lambda p: archive(p, {f"{RUN}/test_predictions.npz": predictions()}),
    ),
    "run_data.zip": (ROWS, lambda p: archive(p, {f"{DATA}/source.features.npy": npy((10**12, 0))})),
    "model_layers.safetensors": (NO_MODEL, lambda p: model(p, inputs=WIDE, hidden=WIDE)),
    "model_side.safetensors": ("pixels a side", lambda p: model(p, encoder="cnn", inputs=WIDE)),
    "model_backbone.safetensors": (NO_MODEL, lambda p: model(p, encoder="vit_giant_patch14_224")),
    "model_broadcast.pt": (MEMORY, lambda p: torch.save({"hidden.weight": broadcast()}, p)),
}
