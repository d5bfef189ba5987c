import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from vardass_engine.data.files import readers
from vardass_engine.data.images.options import ImageOptions
from vardass_engine.data.loading import load_dataset
from vardass_engine.errors import ChoiceNeededError, InputError

LABELS = ["cat", "cat", "dog", "dog"]


@pytest.fixture
def folder(write, tree):
    return write("pets", tree("art/", "photo/"))


@pytest.fixture
def table(tree):
    domains = ["art"] * 4 + ["photo"] * 4
    return pd.DataFrame({"path": tree("art/", "photo/"), "label": LABELS * 2, "domain": domains})


def assert_same(dataset, expected):
    for side, rows in expected.domains.items():
        np.testing.assert_array_equal(dataset.domains[side].features, rows.features)
        assert dataset.domains[side].labels.tolist() == rows.labels.tolist()


def with_title(table, file):
    file.write_text("Pets,,\n\n" + table.to_csv(index=False).replace(",", " , ") + ",,\n")


SAVERS = {
    "plain.csv": lambda table, file: table.to_csv(file, index=False),
    "indexed.csv": lambda table, file: table.to_csv(file),
    "excel.csv": lambda table, file: table.rename(columns=str.upper).to_csv(
        file, sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "windows.tsv": lambda table, file: table.assign(
        path=".\\" + table.path.str.replace("/", "\\")
    ).to_csv(file, sep="\t", index=False),
    "renamed.csv": lambda table, file: table.set_axis(["Image File", "Class", "Domain"], axis=1)[
        ["Domain", "Class", "Image File"]
    ].to_csv(file, index=False),
    "titled.csv": with_title,
    "book.xlsx": lambda table, file: table.to_excel(file, index=False),
    "lines.jsonl": lambda table, file: table.to_json(file, orient="records", lines=True),
    "columns.parquet": lambda table, file: table.to_parquet(file),
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("uploaded", [False, True])
def test_manifests_as_people_save_them(folder, table, zipped, load, tmp_path, name, uploaded):
    expected = load(folder)
    file = (tmp_path if uploaded else folder) / name
    SAVERS[name](table, file)
    assert_same(load([zipped(folder), file] if uploaded else file), expected)


@pytest.mark.parametrize("prefix", ["pets/", "/mnt/data/pets/", "D:\\old\\", "../"])
def test_paths_may_start_above_the_given_folder(folder, table, zipped, load, tmp_path, prefix):
    (tmp_path / "upload").mkdir()
    table.assign(path=prefix + table.path).to_csv(tmp_path / "upload/list.csv", index=False)
    assert_same(load([tmp_path / "upload/list.csv", zipped(folder)]), load(folder))


def test_a_zip_for_each_domain_with_the_same_file_names(write, tree, zipped, load, tmp_path):
    art, photo = write("a/art", tree()), write("a/photo", tree(), size=(9, 8))
    paths = [f"{domain}/{path}" for domain in ("art", "photo") for path in tree()]
    table = pd.DataFrame({"path": paths, "label": LABELS * 2, "domain": [0] * 4 + [1] * 4})
    table.to_csv(tmp_path / "list.csv", index=False)
    assert_same(load([tmp_path / "list.csv", zipped(art), zipped(photo)]), load(art, photo))
    with pytest.raises(InputError, match="both lead to"):
        load([tmp_path / "list.csv", zipped(art)])


def test_a_name_that_fits_several_images_is_refused(write, tree, load, tmp_path):
    (tmp_path / "list.csv").write_text("file,label\n1.png,cat\n2.png,dog\n")
    with pytest.raises(InputError, match=r"could be 'cat/1\.png', 'dog/1\.png'"):
        load([tmp_path / "list.csv", write("pets", tree())])


def test_lists_of_path_and_class_number(folder, tree, zipped, load, tmp_path):
    for place in (folder, tmp_path):
        for domain in ("art", "photo"):
            lines = [f"{path} {int('dog' in path)}\n" for path in tree(f"{domain}/")]
            (place / f"{domain}.txt").write_text("".join(lines))
    for dataset in (
        load(folder / "art.txt", folder / "photo.txt"),
        load([tmp_path / "art.txt", zipped(folder)], tmp_path / "photo.txt"),
    ):
        assert dataset.target.ids.tolist() == tree("photo/")
        assert dataset.source.labels.tolist() == dataset.target.labels.tolist() == list("0011")


@pytest.mark.parametrize("header", ["", "image_path\n"])
def test_a_bare_list_keeps_its_first_image(folder, tree, load, header):
    (folder / "list.txt").write_text(header + "\n".join(tree("art/")))
    rows = load(folder / "list.txt").source
    assert (rows.ids.tolist(), rows.labels) == (tree("art/"), None)


def test_a_labels_file_may_name_images_without_their_suffix(write, tmp_path):
    folder = write("train", ["007.png", "a.png", "b.png", "c.png"])
    (tmp_path / "labels.csv").write_text("id,breed\nb,pug\n007,tosa\nc,tosa\na,pug\n")
    labels = tmp_path / "labels.csv"
    rows = load_dataset(folder, source_labels=labels, images=ImageOptions("pixels")).source
    assert dict(zip(rows.ids, rows.labels, strict=True)) == {
        "b": "pug",
        "007": "tosa",
        "c": "tosa",
        "a": "pug",
    }


def test_numbers_beside_the_paths_are_metadata(folder, table, load):
    patches = table[["path"]].assign(
        patient=[4, 4, 9, 9, 20, 20, 41, 41],
        x_coord=[3328, 3200, 96, 640, 32, 4000, 12, 800],
        tumor=[0, 1] * 4,
        center=[0, 0, 1, 1, 2, 2, 3, 3],
    )
    patches.to_csv(folder / "metadata.csv")
    roles = {"label_column": "tumor", "domain_column": "center"}
    dataset = load(folder / "metadata.csv", target_domains=("2",), **roles)
    assert dataset.source.features.shape == (6, 8 * 8 * 3)
    assert dataset.target.labels.tolist() == ["0", "1"]
    assert dataset.target.metadata["x_coord"].tolist() == [32, 4000]
    patches.to_csv(folder.parent / "moved.csv")
    with pytest.raises(InputError, match="none of them is there"):
        load(folder.parent / "moved.csv", **roles)
    with pytest.raises(ChoiceNeededError, match="no column 'tumour'"):
        load(folder / "metadata.csv", label_column="tumour")


def test_a_target_manifest_follows_the_source(folder, table, zipped, load, tmp_path):
    table[:4][["path", "label"]].to_csv(tmp_path / "old.csv", index=False)
    table[5:][["path"]].assign(camera=["a", "a", "b"]).to_csv(tmp_path / "new.csv", index=False)
    dataset = load([tmp_path / "old.csv", zipped(folder)], tmp_path / "new.csv")
    assert dataset.target.labels is None
    assert dataset.target.metadata["camera"].tolist() == ["a", "a", "b"]
    assert any("no manifest lists" in note for note in dataset.notes)


def test_a_missing_image_is_named_or_dropped(folder, table, load):
    table.to_csv(folder / "list.csv", index=False)
    (folder / "photo/dog/photo1.png").unlink()
    with pytest.raises(ChoiceNeededError, match=r"photo/dog/photo1\.png.*no such file"):
        load(folder / "list.csv")
    assert_same(load(folder / "list.csv", bad_cells="drop"), load(folder))


def test_features_that_name_their_images_stay_features(folder, table, load, tmp_path):
    values = np.random.default_rng(0).normal(size=(8, 3))
    table.join(pd.DataFrame(values).add_prefix("f")).to_csv(folder / "series.csv", index=False)
    named = table.join(pd.DataFrame(values, columns=["area", "hue", "blur"]))
    named.to_csv(tmp_path / "named.csv", index=False)
    named.to_csv(folder / "named.csv", index=False)
    for dataset in (
        load(folder / "series.csv"),
        load(tmp_path / "named.csv"),
        load(folder / "named.csv", feature_columns=("area", "hue", "blur")),
    ):
        assert dataset.embedding is None
        np.testing.assert_allclose(dataset.source.features, values[:4])


def test_a_feature_file_is_read_once(table, load, tmp_path, monkeypatch):
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 100))).add_prefix("f")
    table.join(values).to_csv(tmp_path / "rows.csv", index=False)
    reads, read = [], readers._READERS[".csv"]
    monkeypatch.setitem(readers._READERS, ".csv", lambda *given: reads.append(1) or read(*given))
    assert load(tmp_path / "rows.csv").source.features.shape == (4, 100)
    assert len(reads) == 1


def test_feature_files_import_no_network_library(tmp_path):
    (tmp_path / "rows.csv").write_text("a,b,label\n0.5,1.5,cat\n2.5,0.1,dog\n")
    script = (
        "import sys; from vardass_engine.data.loading import load_dataset;"
        "load_dataset(sys.argv[1]); print({'torch', 'timm'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, tmp_path / "rows.csv"]
    assert subprocess.check_output(command, text=True).strip() == "set()"
