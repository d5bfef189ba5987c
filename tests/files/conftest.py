import numpy as np
import pandas as pd
import pytest

from vardass_engine.data.files.loading import load_dataset
from vardass_engine.data.files.options import ReadOptions


class Rows:
    """Forty rows of four fractional features in three classes, and checks against them."""

    def __init__(self):
        random = np.random.default_rng(0)
        self.x = random.normal(size=(40, 4)).round(4)
        self.y = random.permutation(40) % 3
        self.words = np.array(["café", "tea", "hot milk"])[self.y]
        self.ids = np.array([f"s{row:02}" for row in range(40)])

    def frame(self, **columns):
        return pd.DataFrame(self.x, columns=["width", "mass", "tilt", "heat"]).assign(**columns)

    def check(self, domain, labels):
        np.testing.assert_allclose(domain.features, self.x, rtol=1e-6)
        if labels is None:
            assert domain.labels is None
        else:
            assert domain.labels.tolist() == [str(label) for label in labels]


@pytest.fixture
def rows():
    return Rows()


@pytest.fixture
def load(tmp_path):
    """Load files given as text, a DataFrame (saved as CSV) or a path, with options as keywords."""

    def save(name, content):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        if not isinstance(content, str):
            return content
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    def load(source, target=None, source_labels=None, target_labels=None, suffix="csv", **options):
        return load_dataset(
            save(f"first.{suffix}", source),
            save(f"second.{suffix}", target),
            source_labels=save("first_labels.txt", source_labels),
            target_labels=save("second_labels.txt", target_labels),
            options=ReadOptions(**options),
        )

    return load


@pytest.fixture
def headerless():
    """CSV text of arrays side by side."""

    def text(*arrays):
        frame = pd.concat([pd.DataFrame(array) for array in arrays], axis=1)
        return frame.to_csv(index=False, header=False)

    return text


@pytest.fixture
def npz(tmp_path):
    def save(*unnamed, **arrays):
        np.savez(tmp_path / "arrays.npz", *unnamed, **arrays)
        return tmp_path / "arrays.npz"

    return save


@pytest.fixture
def npy(tmp_path):
    def save(name, array):
        np.save(tmp_path / f"{name}.npy", array)
        return tmp_path / f"{name}.npy"

    return save
