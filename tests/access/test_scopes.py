from concurrent.futures import ThreadPoolExecutor

import pytest

from vardass_engine import paths
from vardass_engine.data.store import is_stored, save_dataset
from vardass_engine.errors import InputError


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(paths, "_find_scope", paths._find_scope)  # restored after the test
    paths.serve_others()


def test_a_guests_data_is_hidden_from_other_guests_and_from_the_owner(clusters):
    with paths.within("ada"):
        key = save_dataset(clusters)
        assert is_stored(key)
        with paths.within("bo"):
            assert not is_stored(key)
    assert not is_stored(key)


def test_a_guest_reads_only_their_own_folder_and_the_assets(home):
    assert paths.may_read(home.parent)
    with paths.within("ada"):
        own = paths.home()
        assert paths.may_read(own / "new.csv")
        assert paths.may_read(paths.ASSETS / "samples" / "source.csv")
        for outside in (home, own / ".." / "bo", own.with_name("ada2"), "~", paths.APP_ROOT):
            assert not paths.may_read(outside)
        with pytest.raises(InputError, match=r"^runs is outside your uploads"):
            paths.require_readable(home / "runs")
        (own / "link").symlink_to(home)
        assert not paths.may_read(own / "link" / "runs")


def test_a_thread_that_lost_its_scope_gets_nobodys_folder(server):
    with paths.within("ada"), ThreadPoolExecutor(2) as pool:
        assert set(pool.map(paths.carried(paths.home), ["runs"] * 8)) == {paths.home("runs")}
        for lost in (pool.submit(paths.home), pool.submit(paths.may_read, "a.csv")):
            assert isinstance(lost.exception(), paths.LostScopeError)
