"""Content hashes, and writes that a reader sees whole or not at all."""

import hashlib
import json
import os
import re
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, TypeVar

import numpy as np

DRAFT = re.compile(r"\.[0-9a-f]{32}(\.|$)")  # the start of a name that `replacing` gives
_IS_WINDOWS = sys.platform == "win32"
_Result = TypeVar("_Result")


def fingerprint(*parts: Any) -> str:
    """A short SHA-256 of arrays and of values that JSON can hold."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.str}{part.shape}".encode())
            # In blocks of rows, so that an array in another order is never copied whole.
            for block in np.array_split(np.atleast_1d(part), part.nbytes // 2**22 + 1):
                digest.update(np.ascontiguousarray(block).reshape(-1).view(np.uint8).data)
        else:
            digest.update(json.dumps(part, sort_keys=True).encode())
    return digest.hexdigest()[:24]


def file_fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to, which becomes `path` only if the block ends without an error.

    It is on the disk before it takes the name, so a power cut leaves the old file or the new.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        _sync(draft, os.O_RDWR)
        _patiently(lambda: draft.replace(path))
        with suppress(OSError):  # Windows and some network disks cannot sync a folder
            _sync(path.parent, os.O_RDONLY)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    return json.loads(_patiently(path.read_bytes))


def write_array(path: Path, values: np.ndarray) -> None:
    with replacing(path) as draft, draft.open("wb") as stream:
        save_array(stream, values)


def save_array(stream: IO[bytes], values: np.ndarray) -> None:
    """Given a real file, NumPy would write past Python and hide the failure of its last block."""
    np.save(SimpleNamespace(write=stream.write), values, allow_pickle=False)


def cached_array(path: Path, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """For a file of the caller's choosing, which stays. `cache` has the product's own entries."""
    if not path.exists():
        write_array(path, compute())
    return np.load(path)


def _sync(path: Path, access: int) -> None:
    descriptor = os.open(path, access)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _patiently(action: Callable[[], _Result]) -> _Result:
    """Windows refuses to replace a file while it is read, and to read it while it is replaced."""
    for attempt in range(8 if _IS_WINDOWS else 0):
        with suppress(PermissionError):
            return action()
        time.sleep(0.01 * 2**attempt)
    return action()
