import numpy as np
import pytest
from PIL import Image, ImageOps

from vardass_engine.data.images.options import ImageOptions
from vardass_engine.data.loading import load_dataset
from vardass_engine.errors import ChoiceNeededError

GREY = (np.arange(64, dtype=np.uint8) * 4).reshape(8, 8)
COLOUR = np.stack([GREY, GREY.T, 255 - GREY], axis=2)


def decoded(file, image, **saving):
    image.save(file, **saving)
    return load_dataset(file, images=ImageOptions("pixels"), min_rows=1).source.images[0]


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
@pytest.mark.parametrize("values", [GREY, GREY.astype(np.uint16) * 257], ids=["8", "16"])
def test_grey_of_either_depth(tmp_path, suffix, values):
    pixels = decoded(tmp_path / f"a{suffix}", Image.fromarray(values))
    np.testing.assert_array_equal(pixels, GREY[..., None])


@pytest.mark.parametrize(
    ("suffix", "mode"), [(".png", "P"), (".gif", "P"), (".png", "RGBA"), (".tiff", "CMYK")]
)
def test_colour_in_any_mode(tmp_path, suffix, mode):
    image = Image.fromarray(COLOUR).convert(mode, palette=Image.Palette.ADAPTIVE)
    np.testing.assert_array_equal(decoded(tmp_path / f"a{suffix}", image), COLOUR)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_black_on_transparent_is_black_on_white(tmp_path, mode):
    ink = GREY > 100
    image = Image.fromarray(np.dstack([np.zeros_like(COLOUR), ink.astype(np.uint8) * 255]))
    pixels = decoded(tmp_path / "a.png", image.convert(mode))
    np.testing.assert_array_equal(pixels[..., 0], np.where(ink, 0, 255))


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    lying = Image.fromarray(COLOUR).transpose(Image.Transpose.ROTATE_90)
    np.testing.assert_array_equal(decoded(tmp_path / "a.png", lying, exif=exif), COLOUR)


def test_a_large_jpeg_matches_its_full_decode(tmp_path):
    pixels = decoded(tmp_path / "a.JPG", Image.fromarray(COLOUR).resize((900, 600)))
    expected = ImageOps.fit(Image.open(tmp_path / "a.JPG"), (32, 32), Image.Resampling.BILINEAR)
    np.testing.assert_allclose(pixels, expected, atol=3)


def test_both_domains_share_the_median_side_and_the_channels(write, tree, load):
    source = write("grey", tree(), size=(12, 20))
    for file in source.rglob("*.png"):
        Image.open(file).convert("L").save(file)
    dataset = load(source, write("colour", ["a.png", "b.png"], size=(50, 40)))
    assert dataset.source.images.shape == (4, 12, 12, 3)
    assert dataset.target.images.shape == (2, 12, 12, 3)
    alone = load(source).source
    assert alone.images.shape == (4, 12, 12, 1)
    np.testing.assert_array_equal(alone.features, dataset.source.features)


def test_damaged_images_are_named_or_dropped(write, tree, load):
    clean = load(write("clean", tree())).source
    folder = write("damaged", [*tree(), "cat/cut.png"])
    (folder / "cat/cut.png").write_bytes((folder / "cat/cut.png").read_bytes()[:120])
    (folder / "dog/page.jpg").write_text("<html>Not found</html>")
    with pytest.raises(ChoiceNeededError, match=r"dog/page\.jpg") as refusal:
        load(folder)
    assert (refusal.value.option, refusal.value.choices) == ("bad_cells", ("drop",))
    dataset = load(folder, bad_cells="drop")
    assert dataset.source.ids.tolist() == clean.ids.tolist()
    np.testing.assert_array_equal(dataset.source.features, clean.features)
    assert any("cat/cut.png" in note and "dog/page.jpg" in note for note in dataset.notes)


def test_pixels_without_a_range_are_refused(tmp_path):
    with pytest.raises(ChoiceNeededError, match="no fixed range"):
        decoded(tmp_path / "a.tif", Image.fromarray(GREY / np.float32(255)))
