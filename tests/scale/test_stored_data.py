"""A stored dataset is whole or it is absent, and loading its files again repairs it."""

import numpy as np
import pytest

import vardass_engine as ve
from vardass_engine.data.store import dataset_folder, dataset_hash, is_stored, save_dataset


def cut(file):
    file.write_bytes(file.read_bytes()[:-20])


def zero_the_end(file):
    file.write_bytes(file.read_bytes()[:-20] + bytes(20))


DAMAGE = {
    "cut short": cut,
    "zeroed": zero_the_end,
    "empty": lambda file: file.write_bytes(b""),
    "other text": lambda file: file.write_text("[]"),
    "missing": lambda file: file.unlink(),
}


@pytest.mark.parametrize("name", ["dataset.json", "source.features.npy", "target.labels.npy"])
@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_data_is_refused_and_then_written_anew(clusters, name, damage):
    key = save_dataset(clusters)
    damage(dataset_folder(key) / name)
    assert not is_stored(key)
    with pytest.raises(ve.InputError, match="Load its files again"):
        ve.open_dataset(key)
    assert save_dataset(clusters) == key == dataset_hash(ve.open_dataset(key))


def test_whole_data_is_not_written_again(clusters):
    file = dataset_folder(save_dataset(clusters)) / "source.features.npy"
    before = file.stat()
    save_dataset(clusters)
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize("dtype", [">f4", "f2", "u1", "?"])
def test_any_type_and_layout_matches_its_hash_in_a_new_process(dtype, monkeypatch):
    key = save_dataset(ve.make_dataset(np.asfortranarray(np.eye(4, 3), dtype)))
    monkeypatch.setattr("vardass_engine.data.store._whole", {})
    assert is_stored(key)
