"""Caches save time and nothing depends on them; whole writes outlast a power cut."""

import errno
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import vardass_engine as ve
from vardass_engine import cache, paths, storage
from vardass_engine.scratch import Scratch, clear_leftovers

VALUES = np.arange(100.0)


@pytest.fixture
def photos(tmp_path):
    for shade in range(3):
        Image.new("RGB", (8, 8), (80 * shade, 5, 9)).save(tmp_path / f"{shade}.png")
    return lambda: ve.load_dataset(tmp_path, images=ve.ImageOptions("pixels")).source.images


def test_an_entry_is_computed_once_for_each_key_and_person():
    computed = []

    def get(key):
        return cache.array("maps", key, lambda: computed.append(key) or VALUES)

    for key in "aab":
        np.testing.assert_array_equal(get(key), VALUES)
    with paths.within("guest-a"):
        get("a")
    assert computed == [*"aba"]


SPOILT = {
    "empty": lambda whole: b"",
    "half": lambda whole: whole[: len(whole) // 2],
    "zeros": lambda whole: bytes(len(whole)),
    "one value": lambda whole: whole[:-20] + b"x" + whole[-19:],
}


@pytest.mark.parametrize("spoil", SPOILT.values(), ids=SPOILT)
def test_a_damaged_entry_is_computed_again(home, photos, spoil):
    expected = photos().copy()
    cache.store("maps", "a", VALUES)
    files = {file: file.read_bytes() for file in home.glob("cache/*/*")}
    for file, whole in files.items():
        file.write_bytes(spoil(whole))
    np.testing.assert_array_equal(cache.array("maps", "a", lambda: VALUES), VALUES)
    np.testing.assert_array_equal(photos(), expected)
    assert [file.read_bytes() for file in files] == [*files.values()] != []


def test_the_least_recently_used_go_first_and_nothing_else_does(home, monkeypatch):
    monkeypatch.setattr(cache, "CAPACITY", 3000)  # three entries
    others = [paths.home(name) / f"{'a' * 24}.npy" for name in ("runs", "datasets", "cache/mine")]
    others += [paths.home("cache", "embeddings") / "train.npy"]
    for file in others:
        np.save(file, np.zeros(1000))
    for age, (kind, key) in enumerate([("images", "c"), ("maps", "b"), ("maps", "a")], 1):
        cache.store(kind, key * 24, VALUES)
        os.utime(home / "cache" / kind / f"{key * 24}.npy", (0, time.time() - 10 * age))
    cache.load("maps", "a" * 24)
    cache.store("embeddings", "d" * 24, VALUES)
    assert {file.stem[0] for file in {*home.glob("cache/*/*")} - {*others}} == {*"acd"}
    assert all(map(Path.exists, others))


def test_a_full_disk_fails_nothing_that_only_wanted_to_cache(home, photos, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        np.testing.assert_array_equal(cache.array("maps", "a", lambda: VALUES), VALUES)
        uncached = photos()
    assert list(home.glob("cache/*/*")) == []
    np.testing.assert_array_equal(uncached, photos())


def test_a_file_is_on_the_disk_before_it_takes_its_name(tmp_path, monkeypatch):
    file, synced = tmp_path / "a.json", []
    monkeypatch.setattr(os, "fsync", lambda own: synced.append((os.fstat(own), file.exists())))
    storage.write_json(file, [1])
    about, had_name = synced[0]
    assert (about.st_ino, about.st_size, had_name) == (
        file.stat().st_ino,
        file.stat().st_size,
        False,
    )


def test_windows_gets_time_to_close_a_file_that_is_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError()] * 2, Path.replace

    def busy(draft, path):
        if refusals:
            raise refusals.pop()
        return replace(draft, path)

    monkeypatch.setattr(storage, "_IS_WINDOWS", True)
    monkeypatch.setattr(Path, "replace", busy)
    storage.write_json(tmp_path / "a.json", [1])
    assert storage.read_json(tmp_path / "a.json") == [1]


def test_what_a_killed_process_left_is_cleared_and_what_is_in_use_stays(home):
    code = """if True:
        import os
        from vardass_engine import paths, scratch, storage
        with scratch.Scratch(), storage.replacing(paths.home("runs", "a") / "run.json") as draft:
            draft.write_text("{")
            os._exit(0)
    """
    subprocess.run([sys.executable, "-c", code], check=True)
    left = [*home.glob("scratch/*"), *home.glob("runs/a/.*"), paths.home("runs", "." + "0" * 32)]
    with Scratch() as in_use:
        kept = [Path(in_use), home / "runs" / "a" / "status.json", paths.home("scratch", "tmp1")]
        kept[1].touch()
        assert all(map(Path.exists, left))  # they might be another process's
        for path in left + kept:
            os.utime(path, (0, 0))
        clear_leftovers.cache_clear()
        cache.store("maps", "a", VALUES)
        assert [*map(Path.exists, left + kept)] == [False] * 3 + [True] * 3
