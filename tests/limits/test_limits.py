"""What is too large is refused before it is allocated, and what is merely large is read."""

import json
import os
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from claimants import CLAIMANTS
from scipy import sparse

import vardass_engine as ve
from vardass_engine import limits, paths
from vardass_engine.data.store import dataset_hash


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on a process's memory")
    folder = tmp_path_factory.mktemp("claimants")
    for name, (_, write) in CLAIMANTS.items():
        write(folder / name)
    assert max(file.stat().st_size for file in folder.iterdir()) < 5 * 10**6
    # Each thread and each arena counts against the cap, and their number follows the cores.
    settings = {"VARDASS_HOME": str(tmp_path_factory.mktemp("home")), "OMP_NUM_THREADS": "1"}
    settings |= {"ARROW_DEFAULT_MEMORY_POOL": "system"}
    command = [sys.executable, Path(__file__).with_name("capped.py"), folder]
    return json.loads(subprocess.check_output(command, env=os.environ | settings))


@pytest.mark.parametrize("name", CLAIMANTS)
def test_a_huge_claim_is_refused_under_a_memory_cap(outcomes, name):
    assert re.search(CLAIMANTS[name][0], outcomes[name])


def test_a_huge_file_is_refused_unread(tmp_path, monkeypatch):
    (tmp_path / "a.npy").write_bytes(bytes(101))
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    with pytest.raises(ve.InputError, match=r"a\.npy holds .* the limit"):
        ve.load_dataset(tmp_path / "a.npy")


def test_real_sizes_are_within_the_limits(monkeypatch):
    monkeypatch.setattr(limits, "memory", lambda: 64 * 10**9)
    limits.require_table("embeddings", 10**7, 1024, itemsize=4)
    limits.require_table("images", 10**4, 512 * 512 * 3, itemsize=1)
    with pytest.raises(ve.InputError, match=r"at 10,000,000 × 1,024, needs 81\.9 GB"):
        limits.require_table("doubles", 10**7, 1024)


def test_a_guest_gets_a_share_of_the_memory():
    with paths.within("guest-a"):
        file = paths.home("scratch") / "a.libsvm"
        file.write_text("1 1:1\n2 999999:1\n" * 200)
        with pytest.raises(ve.InputError, match=r"3\.2 GB.*2\.0 GB, a guest's share"):
            ve.load_dataset(file)


SAVERS = {
    "a.npy": lambda path, x, y: np.save(path, x),
    "by_columns.npy": lambda path, x, y: np.save(path, np.asfortranarray(x)),
    "with_labels.npy": lambda path, x, y: np.save(path, np.c_[x, y.astype(x.dtype)]),
    "a.npz": lambda path, x, y: np.savez(path, X=x, y=y),
    "both.npz": lambda path, x, y: np.savez(path, Xs=x[::2], ys=y[::2], Xt=x[1::2]),
}


@pytest.mark.parametrize("name", SAVERS)
def test_an_array_is_read_and_hashed_with_one_copy(name, tmp_path):
    x = np.random.default_rng(0).random((20_000, 512), np.float32)
    SAVERS[name](tmp_path / name, x, np.arange(len(x)) % 3)
    ve.load_dataset(tmp_path / name)  # for its imports
    tracemalloc.start()
    dataset = ve.load_dataset(tmp_path / name)
    dataset_hash(dataset)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(domain.features.size for domain in dataset.domains.values()) == x.size
    assert x.nbytes < peak < 1.4 * x.nbytes


def test_a_sparse_index_outside_the_matrix_is_refused(tmp_path):
    matrix = sparse.csc_array(np.eye(3))
    matrix.indices[0] = 10**8
    sparse.save_npz(tmp_path / "a.npz", matrix)
    scipy.io.savemat(tmp_path / "a.mat", {"X": matrix})
    for name in ("a.npz", "a.mat"):
        with pytest.raises(ve.InputError, match="damaged"):
            ve.load_dataset(tmp_path / name)


def test_the_manual_states_each_limit():
    manual = (Path(__file__).parents[2] / "docs" / "files.md").read_text("utf-8")
    for name, value in vars(limits).items():
        if name.isupper() and not name.startswith("ZIP"):
            assert (f"{value // 10**9} GB" if "BYTES" in name else f"{value:,}") in manual
