"""An upload makes the product read nothing but the upload, and a user's text stays text."""

import json
import stat
import zipfile
from io import BytesIO

import h5py
import numpy as np
import pandas as pd
import pytest
import torch
from claimants import RUN, STORED, archive, zipped
from PIL import Image

import vardass_engine as ve
from vardass_engine import paths
from vardass_engine.loop.script import training_script
from vardass_engine.runs.archive import import_run
from vardass_engine.spreadsheet import to_csv
from vardass_engine.training.config import Config

PIXELS = ve.ImageOptions("pixels")


def picture():
    Image.new("RGB", (8, 8), "red").save(file := BytesIO(), "png")
    return file.getvalue()


def link(file, other):
    file["X"] = h5py.ExternalLink(other, "x")


def raw_storage(file, other):
    file.create_dataset("X", (4, 4), "u1", external=[(other, 0, 16)])


def view(file, other):
    layout = h5py.VirtualLayout((4, 4), "f8")
    layout[:] = h5py.VirtualSource(other, "x", (4, 4))
    file.create_virtual_dataset("X", layout)


@pytest.mark.parametrize("suffix", [".h5", ".mat", ".h5ad"])
@pytest.mark.parametrize("point", [link, raw_storage, view])
def test_hdf5_reads_no_other_file(tmp_path, suffix, point):
    other = str(tmp_path / "other.h5")
    with h5py.File(other, "w") as file:
        file["x"] = np.eye(4)
    with h5py.File(tmp_path / f"a{suffix}", "w") as file:
        point(file.create_group("inner"), other)
    with pytest.raises(ve.InputError, match="points to another file"):
        ve.load_dataset(tmp_path / f"a{suffix}")


@pytest.mark.parametrize("start", ["{home}", "../../..", "..\\..\\.."])
def test_only_the_owner_s_manifest_may_lead_outside(home, start):
    for name in "ab":
        (home / f"{name}.png").write_bytes(picture())
    with paths.within("guest-a"):
        manifest = paths.home("scratch") / "list.csv"
        manifest.write_text(f"path\n{start}/a.png\n{start}/b.png\n".format(home=home))
        with pytest.raises(ve.InputError, match="none of them is there"):
            ve.load_dataset(manifest, images=PIXELS)
        with pytest.raises(ve.InputError, match="outside your uploads"):
            ve.load_dataset([home / "a.png", home / "b.png"], images=PIXELS)
    assert len(ve.load_dataset(manifest, images=PIXELS).source) == 2


def test_a_zip_s_links_are_not_followed_and_its_paths_are_not_written(tmp_path):
    (tmp_path / "private.png").write_bytes(picture())
    shortcut = zipfile.ZipInfo("c.png")
    shortcut.external_attr = (stat.S_IFLNK | 0o777) << 16
    files = dict.fromkeys(["a.png", "b.png", "../out.png"], picture())
    (tmp_path / "in").mkdir()
    file = zipped(tmp_path / "in" / "a.zip", files | {shortcut: str(tmp_path / "private.png")})
    dataset = ve.load_dataset(file, images=PIXELS, options=ve.ReadOptions(bad_cells="drop"))
    assert dataset.source.ids.tolist() == ["a.png", "b.png"]
    assert {path.name for path in tmp_path.rglob("*")} == {"private.png", "in", "a.zip"}


@pytest.mark.parametrize(
    ("part", "field", "value"),
    [("data", "hash", "../../other"), ("config", "device", "cpu & calc")],
)
def test_a_run_s_own_fields_name_no_path_and_no_command(tmp_path, part, field, value):
    description = json.loads((STORED / RUN / "run.json").read_bytes())
    description[part][field] = value
    archive(tmp_path / "a.zip", {f"{RUN}/run.json": json.dumps(description)})
    with pytest.raises(ve.InputError, match="Nothing was imported"):
        import_run(tmp_path / "a.zip")


def test_a_model_file_runs_no_code(tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "unpickled"), "w")

    torch.save({"hidden.weight": Marker()}, tmp_path / "a.pt")
    with pytest.raises(ve.InputError, match="could run code"):
        ve.load_model(tmp_path / "a.pt")
    assert not (tmp_path / "unpickled").exists()


def test_no_name_or_label_enters_a_script():
    text = '"""; import marker #'
    frame, labels = pd.DataFrame({text: [0.5, 1.5], "b": [2.5, 0.1]}), [text, "b"]
    dataset = ve.make_dataset(frame, frame, source_labels=labels, target_labels=labels)
    assert "marker" not in training_script(dataset, Config(), "0a")


@pytest.mark.parametrize("kind", [object, "category", "string"])
def test_a_formula_is_exported_as_text(kind):
    table = pd.DataFrame({"=name": pd.Series(["=1+1", " @x", "-2+3", "-2.5"], dtype=kind)})
    assert to_csv(table).decode().splitlines() == ["'=name", "'=1+1", "' @x", "'-2+3", "-2.5"]
