from pathlib import Path

import numpy as np
import pytest

import vardass_engine as ve
from vardass_engine.threads import share_cores

share_cores()

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test stores its data in a folder of its own."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("VARDASS_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared():
    """The folder of real public files, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the real data folder is not beside this checkout")
    return SHARED


@pytest.fixture
def clusters():
    """Three classes in a source and a shifted target, small enough to train on at once."""
    rng = np.random.default_rng(0)
    labels = [np.arange(rows) % 3 for rows in (90, 70)]
    source, target = (rng.normal(size=(len(own), 5)) + 3 * np.eye(5)[own] for own in labels)
    return ve.make_dataset(
        10 * source + 100, 10 * target + 108, source_labels=labels[0], target_labels=labels[1]
    )
