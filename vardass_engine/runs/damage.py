"""Finding the file that spoils a run or a sweep, cheaply enough to ask on every page."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import ZipFile

from safetensors import safe_open

from vardass_engine.errors import InputError

if TYPE_CHECKING:
    from vardass_engine.runs.record import Record


class DamageError(InputError):
    """Its message follows the name of a run or a sweep."""


def find_damage(record: "Record") -> str | None:
    """The files are read again only once one of them has changed."""
    stamp = _stamp(record.folder)
    try:
        return _check(record, stamp)
    except DamageError as error:  # unless it was caught just as it was resumed or deleted
        return str(error) if stamp == _stamp(record.folder) else None


@contextmanager
def reading(file: Path) -> Iterator[None]:
    try:
        yield
    except DamageError:
        raise
    except Exception as error:  # each reader has its own errors for a spoilt file
        name, fate = file.name, "cannot be read" if file.exists() else "is missing"
        if name.startswith("step-"):
            name = Path(*file.parts[-4:]).as_posix()
            fate += ". Deleting that one file brings the run back"
        raise DamageError(f"is damaged: its {name} {fate}.") from error


def require(sound: object) -> None:
    """For use while `reading`."""
    if not sound:
        raise ValueError


def open_tensors(file: Path) -> None:
    """This checks the header and the file's length, and needs no torch."""
    with reading(file), safe_open(file, "numpy"):
        pass


def open_arrays(file: Path) -> None:
    with reading(file), ZipFile(file) as arrays:
        require(arrays.testzip() is None)


@lru_cache(maxsize=4096)
def _check(record: "Record", stamp: int) -> None:
    replace(record).check()  # a copy, which remembers nothing that was read before


def _stamp(folder: Path) -> int:
    stamps = []
    for parent, _, names in os.walk(folder):
        for name in set(names) - {"lock"}:
            with suppress(OSError):  # a draft may be gone by now
                about = os.stat(f"{parent}/{name}")  # noqa: PTH116  (Path is thrice as slow)
                stamps.append((parent, name, about.st_mtime_ns, about.st_size))
    return hash(frozenset(stamps))
