"""Results kept on disk only to save time. An entry that is lost or damaged is computed again.

A key is the `fingerprint` of all the content and settings that decide the result.
"""

import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Literal, get_args

import numpy as np

from vardass_engine.errors import InputError
from vardass_engine.guests import require_room
from vardass_engine.paths import home
from vardass_engine.scratch import clear_leftovers
from vardass_engine.storage import replacing, save_array

Kind = Literal["maps", "images", "embeddings", "report"]
CAPACITY = 20 * 10**9
_KEY = re.compile("[0-9a-f]{24}")  # any other file is a draft, or the user's own
_CHECKSUM_BYTES = 4  # after the array, where NumPy does not look


def array(kind: Kind, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    values = load(kind, key)
    if values is None:
        store(kind, key, values := compute())
    return values


def load(kind: Kind, key: str, *, mapped: bool = False) -> np.ndarray | None:
    """None unless the entry is there and whole."""
    file = _file(kind, key)
    try:
        with file.open("rb") as stream:
            if _checksum(stream, file.stat().st_size - _CHECKSUM_BYTES) != stream.read():
                return None
        with suppress(OSError):
            os.utime(file)  # the time of last use, which many disks do not keep for reads
        return np.asarray(np.load(file, mmap_mode="c" if mapped else None))
    except (OSError, ValueError, EOFError):
        return None


def store(kind: Kind, key: str, values: np.ndarray) -> None:
    """It does nothing if the disk is full or read-only, or if a guest has no room left."""
    with suppress(OSError, InputError):
        require_room(values.nbytes)
        with writing(kind, key) as stream:
            save_array(stream, values)


@contextmanager
def writing(kind: Kind, key: str) -> Iterator[IO[bytes]]:
    """A stream for an `.npy` file that is made piece by piece. It may raise OSError."""
    clear_leftovers(home())
    with replacing(_file(kind, key)) as draft, draft.open("w+b") as stream:
        yield stream
        size = stream.tell()
        _make_room(size)
        stream.seek(0)
        stream.write(_checksum(stream, size))


def _file(kind: Kind, key: str) -> Path:
    return home() / "cache" / kind / f"{key}.npy"


def _checksum(stream: IO[bytes], size: int) -> bytes:
    value, block = 0, 2**20
    for start in range(0, size, block):
        value = zlib.crc32(stream.read(min(block, size - start)), value)
    return value.to_bytes(_CHECKSUM_BYTES)


def _make_room(needed: int) -> None:
    """Delete the least recently used entries until `needed` more bytes fit."""
    entries = []
    for kind in get_args(Kind):
        for file in home().glob(f"cache/{kind}/*.npy"):
            with suppress(OSError):  # another process may be making room too
                if _KEY.fullmatch(file.stem):
                    entries.append((file.stat(), file))
    for about, file in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        needed += about.st_size
        if needed > CAPACITY:
            with suppress(OSError):  # Windows deletes no file that is still mapped
                file.unlink()
