import shutil
import time

import pytest

from vardass_engine.runs import queueing
from vardass_engine.worker import Worker


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One worker for all these tests, since it takes seconds to start. It keeps its home folder."""
    worker = Worker("vardass_engine.runs.turn:take_turn")
    yield worker, tmp_path_factory.mktemp("home")
    if worker._process:
        worker._process.kill()


@pytest.fixture(autouse=True)
def home(server, monkeypatch, wait_for):
    worker, folder = server
    monkeypatch.setenv("VARDASS_HOME", str(folder))
    monkeypatch.setattr(queueing, "trainer_process", worker)
    yield folder
    for record in list(queueing._admitted):
        record.stop()
    wait_for(lambda: not queueing._admitted)
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="package")
def wait_for():
    def wait_for(condition):
        deadline = time.monotonic() + 180
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.03)

    return wait_for
