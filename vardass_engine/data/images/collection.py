"""Listing the images in a folder, a zip or a handful of files. Zips are read in place."""

import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from vardass_engine import limits
from vardass_engine.data.files.names import counted, listing
from vardass_engine.errors import ChoiceNeededError, InputError
from vardass_engine.paths import may_read

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"),
    *(".ppm", ".pgm", ".pbm"),
)
ZIP = ".zip"
_SYSTEM_FILES = ("__macosx", "__pycache__", "@eadir", "thumbs.db", "desktop.ini")


@dataclass(frozen=True, eq=False)
class ImageFile:
    holder: str  # the folder, zip or manifest, for messages
    path: str  # relative to the holder, with forward slashes
    read: Callable[[], bytes]


@dataclass(frozen=True)
class Collection:
    file: str
    name: str
    images: list[ImageFile]  # sorted by path
    notes: tuple[str, ...] = ()


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def holds_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ZIP or is_image(path.name)


def reader(file: Path) -> Callable[[], bytes]:
    def read() -> bytes:
        limits.require_size("it", file.stat().st_size, limits.IMAGE_BYTES)
        return file.read_bytes()

    return read


def open_collections(paths: list[Path], encoding: str, open_files: ExitStack) -> list[Collection]:
    """One collection a folder or zip, and one for all the loose images."""
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"There is no file {missing[0]}.")
    loose = [path for path in paths if is_image(path.name) and not path.is_dir()]
    collections = [
        _folder(path) if path.is_dir() else _archive(path, encoding, open_files)
        for path in paths
        if not is_image(path.name) or path.is_dir()
    ]
    return collections + ([_loose(loose)] if loose else [])


def _loose(paths: list[Path]) -> Collection:
    files = sorted({path.absolute() for path in paths})
    root = Path(os.path.commonpath({file.parent for file in files}))
    images = [ImageFile("images", f.relative_to(root).as_posix(), reader(f)) for f in files]
    return Collection("images", "images", images)


def _folder(root: Path) -> Collection:
    name = root.resolve().name
    entries = ((file.relative_to(root).as_posix(), reader(file)) for file in _walk(root, ()))
    try:
        return _collect(name, name, entries)
    except PermissionError as error:
        raise InputError(f"There is no permission to read {error.filename}.") from error


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Links are followed, since data sets are often assembled from them, but not in circles."""
    if (real := folder.resolve()) in above:
        return
    for path in folder.iterdir():
        if not _is_hidden(path.name) and may_read(path):
            yield from _walk(path, (*above, real)) if path.is_dir() else [path]


def _archive(path: Path, encoding: str, open_files: ExitStack) -> Collection:
    try:
        archive = open_files.enter_context(zipfile.ZipFile(path, metadata_encoding=encoding))
    except UnicodeError as error:
        raise ChoiceNeededError(
            f"The file names in {path.name} are not {encoding} text. Name their encoding.",
            "encoding",
            ("utf-8", "cp850", "cp1252"),
        ) from error
    except (zipfile.BadZipFile, OSError) as error:
        raise InputError(
            f"{path.name} can't be read: it is truncated, damaged or not a zip file ({error})."
        ) from error
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise InputError(f"{path.name} needs a password. Unzip it, and give the folder.")
    limits.unpacked_size(path.name, archive)
    # PowerShell writes backslashes.
    entries = (
        (member.filename.replace("\\", "/").removeprefix("./"), partial(_unzip, archive, member))
        for member in archive.infolist()
    )
    return _collect(path.name, path.stem, entries)


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """A link in a zip is only the text of its target, and is never followed."""
    limits.require_size("it", member.file_size, limits.IMAGE_BYTES)
    with archive.open(member) as file:
        return file.read(member.file_size)  # with no count, it unpacks past a false size


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_FILES


def _collect(
    file: str, name: str, entries: Iterable[tuple[str, Callable[[], bytes]]]
) -> Collection:
    visible = {
        path: read
        for path, read in entries
        if not path.endswith("/") and not any(map(_is_hidden, path.split("/")))
    }
    paths = sorted(visible, key=lambda path: path.split("/"))
    images = [ImageFile(file, path, visible[path]) for path in paths if is_image(path)]
    others = [path for path in paths if not is_image(path)]
    if not images:
        raise InputError(
            f"{file} holds no images ({' '.join(IMAGE_SUFFIXES)})"
            + (f", only {listing(others)}. Give feature files or zips singly." if others else ".")
        )
    note = f"{file}: skipped {counted(len(others), 'file')} of other kinds: {listing(others, 3)}."
    return Collection(file, name, images, (note,) if others else ())
