import zipfile

import numpy as np
import pytest
from PIL import Image

from vardass_engine.errors import ChoiceNeededError, InputError

LABELS = ["cat", "cat", "dog", "dog"]


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize("prefix", ["", "webcam/", "webcam/images/", "office/webcam/all/"])
def test_class_folders_under_any_wrapping(write, tree, zipped, load, prefix, as_zip):
    folder = write("photos", tree(prefix))
    dataset = load(zipped(folder) if as_zip else folder)
    rows = dataset.source
    assert (dataset.target, rows.name) == (None, "photos")
    assert (rows.labels.tolist(), rows.ids.tolist()) == (LABELS, tree(prefix))
    expected = np.stack([Image.open(folder / path) for path in tree(prefix)])
    np.testing.assert_array_equal(rows.images, expected)
    np.testing.assert_array_equal(rows.features, expected.reshape(4, -1))


@pytest.mark.parametrize("layout", ["{}/", "office/{}/", "{}/images/", "{}/train/"])
def test_two_domains_in_one_zip_are_source_and_target(write, tree, zipped, load, layout):
    art, photo = layout.format("art"), layout.format("photo")
    dataset = load(zipped(write("both", tree(art, photo))))
    assert (dataset.source.ids.tolist(), dataset.target.ids.tolist()) == (tree(art), tree(photo))
    assert dataset.source.labels.tolist() == dataset.target.labels.tolist() == LABELS


def test_domains_are_chosen_and_pooled(write, tree, load):
    folder = write("home", tree("Art/", "Clipart/", "Product/", "Real World/"))
    dataset = load(folder, source_domains=("art", "Product"), target_domains=("real world",))
    assert dataset.source.ids.tolist() == tree("Art/", "Product/")
    assert dataset.target.ids.tolist() == tree("Real World/")
    assert any("Left out" in note and "Clipart" in note for note in dataset.notes)
    assert (len(load(folder).source), load(folder).target) == (16, None)
    with pytest.raises(ChoiceNeededError, match="sketch") as refusal:
        load(folder, source_domains=("sketch",))
    assert refusal.value.choices == ("Art", "Clipart", "Product", "Real World")


def test_several_levels_above_the_classes_name_the_domain(write, tree, load):
    folder = write("spawrious", tree("0/beach/", "0/snow/", "1/beach/"))
    dataset = load(folder, source_domains=("0/beach", "1/beach"))
    assert dataset.target.ids.tolist() == tree("0/snow/")
    assert dataset.source.classes == ["cat", "dog"]


def test_folders_on_one_side_are_pooled(write, tree, load):
    dataset = load([write("art", tree()), write("photo", tree())], write("sketch", tree()))
    assert (dataset.name, dataset.source.labels.tolist()) == ("art + photo → sketch", LABELS * 2)


@pytest.mark.parametrize("loose", [False, True])
def test_a_flat_target_is_unlabelled(write, tree, load, loose):
    flat = write("new", ["a.png", "b.png", "c.png"])
    target = load(write("old", tree()), sorted(flat.iterdir())[::-1] if loose else flat).target
    assert (target.labels, target.ids.tolist()) == (None, ["a.png", "b.png", "c.png"])


@pytest.mark.parametrize(
    ("labelled", "flat", "options"),
    [
        ("source", "target", {}),
        ("studio", "field", {"label_column": "inner"}),
        ("studio", "field", {"target_domains": ("field",)}),
    ],
)
def test_a_flat_domain_beside_a_labelled_one(write, tree, load, labelled, flat, options):
    folder = write("both", [*tree(f"{labelled}/"), f"{flat}/a.png", f"{flat}/b.png"])
    dataset = load(folder, **options)
    assert dataset.source.labels.tolist() == LABELS
    assert (len(dataset.target), dataset.target.labels) == (2, None)


def test_two_flat_folders_named_as_sides_are_not_classes(write, tree, load):
    dataset = load(write("both", tree(classes=("test", "train"))))
    assert dataset.source.ids.tolist() == ["train/1.png", "train/2.png"]
    assert dataset.source.labels is dataset.target.labels is None


def test_a_target_may_be_partly_labelled_or_of_one_class(write, tree, load):
    source = write("old", tree())
    partly = load(source, write("partly", tree(classes=("Cat", "unlabeled")))).target
    assert partly.labels.tolist() == ["cat", "cat", "", ""]
    assert load(source, write("one", tree(classes=("dog",)))).target.classes == ["dog"]


def test_a_subfolder_belongs_to_its_class(write, tree, load):
    rows = load(write("photos", [*tree(), "dog/extra/3.png"])).source
    assert rows.labels.tolist() == [*LABELS, "dog"]


def test_classes_with_subclasses_are_asked_about(write, tree, load):
    paths = tree("cat/", classes=("manx", "rex")) + tree("dog/", classes=("pug", "tosa"))
    folder = write("pets", paths)
    with pytest.raises(ChoiceNeededError, match="manx") as refusal:
        load(folder)
    assert (refusal.value.option, refusal.value.choices) == ("label_column", ("outer", "inner"))
    outer = load(folder, label_column="outer")
    assert (outer.source.classes, outer.target) == (["cat", "dog"], None)
    assert load(folder, label_column="inner").source.classes == ["manx", "rex"]


def test_classes_above_domains(write, tree, load):
    folder = write("nico", tree("cat/", "dog/", classes=("grass", "snow")))
    dataset = load(folder, label_column="outer")
    assert dataset.source.labels.tolist() == dataset.target.labels.tolist() == LABELS
    assert all("/snow/" in path for path in dataset.target.ids)


@pytest.mark.parametrize("as_zip", [False, True])
def test_stray_files_change_nothing(write, tree, zipped, load, as_zip):
    clean = load(write("clean", tree("pets/"))).source
    strays = ["preview.png", "pets/cat/.ipynb_checkpoints/1.png", "__MACOSX/pets/cat/1.png"]
    folder = write("messy", tree("pets/") + strays)
    for name in (".DS_Store", "README.md", "pets/dog/Thumbs.db", "pets/dog/._1.png"):
        (folder / name).write_bytes(b"stray")
    (folder / "pets/empty").mkdir()
    (folder / "pets/cat/pets1.png").rename(folder / "pets/cat/pets1.PNG")
    dataset = load(zipped(folder) if as_zip else folder)
    assert dataset.source.labels.tolist() == LABELS
    np.testing.assert_array_equal(dataset.source.features, clean.features)
    assert all(name in " ".join(dataset.notes) for name in ("preview.png", "README.md"))


def test_half_sorted_images_are_refused(write, tree, load):
    with pytest.raises(InputError, match="5 images beside its subfolders"):
        load(write("photos", [*tree(), *(f"{number}.png" for number in range(5))]))


def test_a_zip_in_any_order_with_backslashes_and_accents(write, tree, load, tmp_path):
    paths = tree(classes=("café", "thé"))
    folder = write("drinks", paths)
    with zipfile.ZipFile(tmp_path / "drinks.zip", "w") as archive:
        for path in paths[::-1]:
            name = path.replace("/", "\\").replace("é", "e\u0301")
            archive.writestr(name, (folder / path).read_bytes())
    dataset = load(folder, tmp_path / "drinks.zip")
    assert dataset.source.labels.tolist() == dataset.target.labels.tolist()
    np.testing.assert_array_equal(dataset.source.features, dataset.target.features)


def test_linked_folders_are_followed_once(write, tree, load, tmp_path):
    folder = write("photos", tree(classes=("cat",)))
    (folder / "dog").symlink_to(write("elsewhere", ["1.png", "2.png"]))
    (folder / "cat/loop").symlink_to(folder)
    assert load(folder).source.labels.tolist() == LABELS


def test_unusable_input_is_named(write, tree, zipped, load, tmp_path):
    folder = write("photos", tree())
    (tmp_path / "cut.zip").write_bytes(zipped(folder).read_bytes()[:300])
    (tmp_path / "tables").mkdir()
    table = tmp_path / "tables/rows.csv"
    table.write_text("a,b,label\n0.5,1.5,cat\n2.5,0.1,dog\n")
    for source, target, cause in [
        (tmp_path / "cut.zip", None, "truncated"),
        (tmp_path / "absent.zip", None, "no file"),
        (tmp_path / "tables", None, "no images.*rows.csv"),
        (folder / "cat/1.png", None, "only 1 readable image"),
        (folder, table, "can't be mixed"),
        (table, folder, "can't be mixed"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(source, target)
    with pytest.raises(ChoiceNeededError, match="no column 'breed'"):
        load(folder, label_column="breed")


def test_the_office_zips(shared, load):
    folder = shared / "office-caltech-images"
    dataset = load(folder / "amazon.zip", folder / "webcam.zip")
    assert (len(dataset.source), len(dataset.target), dataset.name) == (958, 295, "amazon → webcam")
    assert dataset.source.classes == dataset.target.classes
    assert len(dataset.source.classes) == 10
    assert dataset.target.ids[0] == "webcam/backpack/frame_0001.jpg"
