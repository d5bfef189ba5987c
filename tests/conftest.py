from pathlib import Path

import pytest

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
