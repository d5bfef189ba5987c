"""Naming and deleting stored runs and sweeps."""

import shutil
import uuid

from vardass_engine.data.files.names import tidy
from vardass_engine.errors import InputError
from vardass_engine.paths import home
from vardass_engine.runs.folder import Run
from vardass_engine.runs.record import Record
from vardass_engine.storage import replacing

TITLE_LENGTH = 80


def is_ours(record: Record) -> bool:
    """Whether it lies among the stored ones itself, and is not reached from there by a link."""
    folder = record.folder
    return not folder.is_symlink() and folder.resolve().parent == home(f"{record.KIND}s").resolve()


def set_title(run: Run, title: str) -> None:
    """An empty title takes the name away."""
    _require_ours(run)
    title = tidy(title)
    if len(title) > TITLE_LENGTH:
        raise InputError(f"A run's name can have {TITLE_LENGTH} characters, not {len(title):,}.")
    with replacing(run.folder / "title.txt") as draft:
        draft.write_text(title, "utf-8")


def delete_record(record: Record) -> None:
    """A run's dataset stays, since other runs and links may use it. So do a sweep's runs."""
    _require_ours(record)
    if record.is_locked:
        raise InputError(f"This {record.KIND} is still under way. Stop it before deleting it.")
    # Renamed first, so that nobody reads half of it. That needs no room on a full disk.
    shutil.rmtree(record.folder.rename(record.folder.with_name(f".{uuid.uuid4().hex}")))


def _require_ours(record: Record) -> None:
    which = f"{record.KIND.capitalize()} {record.name}"
    if not record.exists:
        raise InputError(f"{which} is no longer there.")
    if not is_ours(record):
        raise InputError(f"{which} is not in the {record.KIND}s folder, so it is left as it is.")
