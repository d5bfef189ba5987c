"""Which images each side has, and their labels, settled before any of them is decoded."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vardass_engine.data.domain import Dataset, Domain
from vardass_engine.data.files.extraction import Part
from vardass_engine.data.files.labels import canonical
from vardass_engine.data.files.names import find, fold, listing
from vardass_engine.data.files.options import NONE, ReadOptions
from vardass_engine.data.files.sides import arrange
from vardass_engine.data.images.collection import ImageFile, holds_images, open_collections
from vardass_engine.data.images.folders import FOLDER_COLUMNS, read_folders
from vardass_engine.data.images.manifest import (
    Finder,
    Manifest,
    open_manifest,
    read_manifest,
)
from vardass_engine.errors import ChoiceNeededError, InputError


@dataclass(frozen=True)
class Catalogue:
    dataset: Dataset  # its one stand-in feature is a position in the lists below
    images: list[ImageFile]
    origins: np.ndarray  # a number for each file and domain, however these are pooled


def read_catalogue(
    sides: list[list[Path]], options: ReadOptions, open_files: ExitStack
) -> Catalogue:
    """`sides` holds the source's paths and the target's."""
    holders = [
        open_collections(list(filter(holds_images, paths)), options.encoding, open_files)
        for paths in sides
    ]
    tables = [[path for path in paths if not holds_images(path)] for paths in sides]
    # Beside a manifest, a folder only supplies its images, to either side's manifests.
    finders = [Finder(held if paths else []) for held, paths in zip(holders, tables, strict=True)]
    manifests = [
        [_manifest(path, options, finder) for path in paths]
        for paths, finder in zip(tables, finders, strict=True)
    ]
    has_folders = any(held and not paths for held, paths in zip(holders, tables, strict=True))
    _require_columns(manifests[0] + manifests[1], has_folders, options)

    images: list[ImageFile] = []
    parts: list[list[Part]] = [[], []]
    for side in (0, 1):
        nearest_first = [finders[side], finders[1 - side]]
        for given in manifests[side] or holders[side]:
            precedent = next((part for part in parts[0] if part.roles), None)
            part, found = (
                read_manifest(given, nearest_first, options, len(images), precedent)
                if isinstance(given, Manifest)
                else read_folders(given, options, len(images))
            )
            parts[side].append(part)
            images += found
    every = parts[0] + parts[1]
    source, target, notes = arrange(parts[0], parts[1], options)
    if target is not None and parts[1] and not tables[1]:
        target = _label_by_folder(target, source.classes)
    held = [collection for side in holders for collection in side]
    if sum(len(collection.images) for collection in held) > len(images) and any(tables):
        notes.append("Images that no manifest lists are left out.")
    columns = {column.name: column for part in every for column in part.columns}
    notes = [*dict.fromkeys(note for part in every for note in part.notes), *notes]
    dataset = Dataset(source, target, tuple(columns.values()), tuple(notes))
    return Catalogue(dataset, images, _origins(every))


def _manifest(path: Path, options: ReadOptions, finder: Finder) -> Manifest:
    if manifest := open_manifest(path, options, finder):
        return manifest
    raise InputError(
        f"{path.name} is not a table of image paths, but the other files are images. Images and "
        "feature files can't be mixed: give one kind for both source and target."
    )


def _require_columns(manifests: list[Manifest], has_folders: bool, options: ReadOptions) -> None:
    """A misspelt option must not pass for images without labels or domains."""
    known = dict.fromkeys(name for manifest in manifests for name in manifest.table.cells)
    for option, levels in FOLDER_COLUMNS.items():
        choices = [*known, *(levels if has_folders else ()), NONE]
        if (name := getattr(options, option)) and not find(name, choices):
            raise ChoiceNeededError(
                f"These images have no column {name!r}. Choose from {listing(choices, 12)}.",
                option,
                choices,
            )


def _label_by_folder(target: Domain, classes: list[str]) -> Domain:
    """A lone class folder looks like a wrapper, unless the source has a class of that name."""
    if target.labels is not None:
        return target
    folders = [canonical(Path(path).parent.name) for path in target.row_ids.tolist()]
    is_known = set(map(fold, folders)) <= set(map(fold, classes))
    return replace(target, labels=np.array(folders)) if is_known else target


def _origins(parts: list[Part]) -> np.ndarray:
    origins = []
    for part in parts:
        rows = part.rows
        names = rows.metadata[part.domain_column] if part.domain_column else np.zeros(len(rows))
        origins.append(rows.features[0, 0] + np.unique(names, return_inverse=True)[1])
    return np.concatenate(origins)
