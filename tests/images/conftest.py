import shutil
import zlib

import numpy as np
import pytest
from PIL import Image

from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.images.options import ImageOptions
from vardass_engine.data.loading import load_dataset


@pytest.fixture
def write(tmp_path):
    """Writes noise images under a folder. The last two parts of a path decide its pixels."""

    def write(folder, paths, size=(8, 8)):
        for path in paths:
            file = tmp_path / folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            rng = np.random.default_rng(zlib.crc32(f"{file.parent.name}/{file.stem}".encode()))
            Image.fromarray(rng.integers(0, 256, (*size[::-1], 3), np.uint8)).save(file)
        return tmp_path / folder

    return write


@pytest.fixture
def tree():
    """Two images of each class under each prefix."""

    def tree(*prefixes, classes=("cat", "dog")):
        return [
            f"{prefix}{name}/{prefix.split('/')[0]}{number}.png"
            for prefix in prefixes or [""]
            for name in classes
            for number in (1, 2)
        ]

    return tree


@pytest.fixture
def zipped(tmp_path_factory):
    def zipped(folder):
        place = tmp_path_factory.mktemp("zips")
        shutil.make_archive(place / folder.name, "zip", folder)
        return place / f"{folder.name}.zip"

    return zipped


@pytest.fixture
def load():
    """Loads images as pixels; keywords are ReadOptions."""

    def load(source, target=None, **options):
        pixels = ImageOptions("pixels")
        return load_dataset(source, target, options=ReadOptions(**options), images=pixels)

    return load
