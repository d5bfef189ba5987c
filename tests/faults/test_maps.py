"""The queue and cache of maps, with a worker whose every fit is done by hand."""

import numpy as np
import pytest

from vardass_engine import cache
from vardass_engine.paths import within
from vardass_engine.projection import maps
from vardass_engine.projection.settings import UmapSettings
from vardass_engine.worker import Worker, WorkerError

SETTINGS, POINTS = UmapSettings(), np.arange(6.0).reshape(3, 2)


@pytest.fixture(autouse=True)
def line(monkeypatch):
    worker = Worker("nothing:at_all")
    monkeypatch.setattr(worker, "warm", lambda: None)
    monkeypatch.setattr(maps, "_worker", worker)
    monkeypatch.setattr(maps, "_fits", {})
    yield worker.line
    for fit in maps._fits.values():
        fit.job.cancel()


def ask(key):
    return maps.request_umap(key, SETTINGS, lambda: POINTS)


def fit_next(line):
    job = line.take()
    np.save(job.arguments["output"], POINTS)
    job.set_result(None)


def test_a_map_is_fitted_once_and_again_only_if_its_entry_is_damaged(line, home):
    assert [ask("a"), ask("a"), ask("b")] == [None] * 3
    assert maps.place_of_map("b", SETTINGS) == 1
    fit_next(line)
    assert ask("a") == pytest.approx(POINTS)
    maps._fits.clear()  # as in a new server
    fit_next(line)
    (home / "cache" / "maps" / maps.map_name("a", SETTINGS)).write_bytes(b"garbage")
    assert ask("a") is None
    assert ask("b") == pytest.approx(POINTS)
    fit_next(line)
    assert maps.cached_map("a", SETTINGS) == pytest.approx(POINTS)
    assert list((home / "scratch").iterdir()) == []


def test_a_map_arrives_without_a_cache_and_a_failure_is_raised_once(line, monkeypatch):
    monkeypatch.setattr(cache, "store", lambda *entry: None)
    ask("a"), ask("b")
    fit_next(line)
    line.take().set_exception(WorkerError("No luck"))
    assert ask("a") == pytest.approx(POINTS)
    with pytest.raises(WorkerError, match="No luck"):
        ask("b")
    assert ask("b") is None


def test_a_restless_visitor_holds_up_neither_their_last_map_nor_another_visitor():
    for key in range(40):
        ask(str(key))
    with within("guest-1"):
        ask("39")
        assert maps.place_of_map("39", SETTINGS) == 1
    assert maps.place_of_map("39", SETTINGS) == maps.MOST_FOR_VISITOR
