"""A run as one zip file, laid out like the folder of stored data. Nothing in it can run."""

import re
import shutil
from os import PathLike
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from vardass_engine import limits
from vardass_engine.data.store import dataset_folder, is_stored, save_dataset
from vardass_engine.errors import InputError
from vardass_engine.guests import require_room
from vardass_engine.paths import home
from vardass_engine.runs.confusion import SAVED, Confusion
from vardass_engine.runs.folder import Run
from vardass_engine.runs.keeping import TITLE_LENGTH, set_title
from vardass_engine.runs.recorded import RECORDED
from vardass_engine.runs.vetting import vet
from vardass_engine.scratch import Scratch
from vardass_engine.storage import replacing

File = str | PathLike[str] | IO[bytes]

_NAME = r"[0-9A-Za-z][\w-]{0,79}"
_RUN_FILE = (
    r"(run|status|result|confusion)\.json|metrics\.jsonl|title\.txt|test_predictions\.npz"
    r"|(start|checkpoints/[a-z][a-z+-]*/seed-\d+/step-\d+)\.safetensors"
)
_DATA_FILE = r"dataset\.json|(source|target)\.\w+\.npy"
# Only these are written or read, so no name in an archive can lead out of its folder.
_MEMBER = re.compile(rf"runs/{_NAME}/({_RUN_FILE})|datasets/[0-9a-f]+/({_DATA_FILE})", re.ASCII)
_PARSED_BYTES = 25  # the most that a byte of JSON takes as Python objects


def export_run(run: Run, file: File, *, with_data: bool = False) -> None:
    """Settings, curves, verdict, models and class counts. Data rows travel only `with_data`.

    A path that exists already is not replaced.
    """
    if run.status().is_live:
        raise InputError("This run is still under way. Export it once it has ended.")
    if with_data and not is_stored(run.data_hash):
        raise InputError("The run's data is not stored here, so it cannot be exported.")
    name = run.name if re.fullmatch(_NAME, run.name, re.ASCII) else "run"
    members = _files(run.folder, f"runs/{name}")
    if with_data:
        members |= _files(dataset_folder(run.data_hash), f"datasets/{run.data_hash}")
    with Scratch() as scratch:
        try:
            Confusion.of(run).write(Path(scratch, SAVED))
            members[f"runs/{name}/{SAVED}"] = Path(scratch, SAVED)
        except InputError:
            pass  # it has no scored classes
        with ZipFile(file, "x", compresslevel=1, strict_timestamps=False) as archive:
            for member, path in members.items():
                # Floats barely shrink, and trying takes most of the time.
                floats = member.endswith((".features.npy", ".safetensors"))
                archive.write(path, member, ZIP_STORED if floats else ZIP_DEFLATED)


def import_run(file: File) -> Run:
    """Check the whole archive, and only then store it. A name that is taken gets a number."""
    with Scratch() as scratch:
        try:
            run = _unpack(file, Path(scratch))
            dataset = vet(run, Path(scratch, "datasets"))
        except InputError as error:
            raise InputError(f"Nothing was imported. {error}") from error
        except Exception as error:  # zip, JSON and NumPy each have their own errors for damage
            raise InputError(
                "Nothing was imported. The file is damaged, or is not a run exported by VaRDASS."
            ) from error
        if dataset:
            save_dataset(dataset)
        stored = Run(run.folder.rename(_free_folder(run.name)))
    if copy := stored.name.removeprefix(run.name).lstrip("-"):  # or the two would look alike
        set_title(stored, f"Copy {copy} of {stored.title or run.name}"[:TITLE_LENGTH])
    return stored


def _files(folder: Path, prefix: str) -> dict[str, Path]:
    files = {f"{prefix}/{f.relative_to(folder).as_posix()}": f for f in sorted(folder.rglob("*"))}
    return {member: path for member, path in files.items() if _MEMBER.fullmatch(member)}


def _unpack(file: File, scratch: Path) -> Run:
    with ZipFile(file) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        if stray := [m.filename for m in members if not _MEMBER.fullmatch(m.filename)]:
            raise InputError(f"The archive holds {stray[0][:80]!r}, which is no part of a run.")
        size = limits.unpacked_size("The archive", archive)
        text = sum(m.file_size for m in members if m.filename.endswith((".json", ".jsonl", ".txt")))
        limits.require_memory("The archive's text", _PARSED_BYTES * text)
        require_room(size)
        if 2 * size > shutil.disk_usage(scratch).free:  # data is copied once more, to be stored
            raise InputError(f"The archive unpacks to {size / 1e9:,.1f} GB, and there is no room.")
        for member in members:
            with replacing(scratch / member.filename) as draft, draft.open("wb") as copy:
                shutil.copyfileobj(archive.open(member), copy)
    folders = list(scratch.glob("runs/*"))
    if len(folders) != 1:
        raise InputError(f"An archive holds one run, and this one has {len(folders)}.")
    return Run(folders[0])


def _free_folder(name: str) -> Path:
    folder, copy = home("runs") / name, 1
    while folder.exists() or folder.is_symlink() or folder.name == RECORDED:
        copy += 1
        folder = folder.with_name(f"{name}-{copy}")
    return folder
