"""Temporary folders, and clearing away what a killed process has left behind."""

import os
import shutil
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from vardass_engine.paths import home
from vardass_engine.storage import DRAFT

_STALE_SECONDS = 24 * 3600
_LOCK = ".in-use"
# Named, because VARDASS_HOME may be a folder that holds the user's other files too.
_PREFIX = "vardass-tmp-"
_WITH_DRAFTS = ("runs", "sweeps", "datasets", "models", "backbones", "cache")


class Scratch(TemporaryDirectory[str]):
    """A folder among the stored data, which is not taken for a leftover however long it lives."""

    def __init__(self) -> None:
        clear_leftovers(home())
        super().__init__(prefix=_PREFIX, dir=home("scratch"), ignore_cleanup_errors=True)
        self._lock = FileLock(Path(self.name, _LOCK), thread_local=False)
        self._lock.acquire()

    def cleanup(self) -> None:
        self._lock.release()  # Windows deletes no open file
        super().cleanup()


@cache
def clear_leftovers(root: Path) -> None:
    """Delete the scratch folders and drafts that nobody has used for a day, once a process."""
    for folder in root.glob(f"scratch/{_PREFIX}*"):
        with suppress(OSError):  # a held lock raises Timeout, which is one
            if _is_stale(folder):
                FileLock(folder / _LOCK).acquire(blocking=False).lock.release()
                shutil.rmtree(folder)
    for name in _WITH_DRAFTS:
        for parent, folders, files in os.walk(root / name):
            # A run takes a draft's name while it is being deleted.
            for draft in filter(DRAFT.match, folders + files):
                with suppress(OSError):
                    if _is_stale(path := Path(parent, draft)):
                        (shutil.rmtree if draft in folders else os.unlink)(path)


def _is_stale(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > _STALE_SECONDS
