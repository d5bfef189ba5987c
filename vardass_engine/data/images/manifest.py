"""Tables that list images, with their labels, domains and whatever else is known about them."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np

from vardass_engine.data.files.extraction import Part, extract
from vardass_engine.data.files.names import counted, find, fold, key, listing
from vardass_engine.data.files.numerals import numeric_columns
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers import read_tables
from vardass_engine.data.files.table import Matrix, Table, as_text
from vardass_engine.data.images.collection import Collection, ImageFile, is_image, reader
from vardass_engine.errors import InputError
from vardass_engine.paths import may_read

MAX_COLUMNS = 64
PROBED_ROWS = 50
_MAX_BYTES = 2**27
_TABLES = (
    *(".csv", ".tsv", ".tab", ".txt", ".gz", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".xls"),
    *(".ods", ".parquet", ".pq", ".feather"),
)
_Key = tuple[str, ...]


@dataclass(frozen=True)
class Manifest:
    path: Path
    table: Table
    column: str  # of image paths

    def beside(self, listed: str) -> Path | None:
        """The file at a listed path. To a guest, one outside their uploads is not there."""
        file = self.path.parent / listed.replace("\\", "/")
        with suppress(OSError, ValueError):  # the text may be no possible path
            if may_read(file) and file.is_file():
                return file
        return None


class Finder:
    """Looks listed paths up among the images that were given together with the manifests."""

    def __init__(self, collections: list[Collection]) -> None:
        self.whole: dict[_Key, list[ImageFile]] = defaultdict(list)
        self.endings: dict[_Key, list[ImageFile]] = defaultdict(list)
        for collection in collections:
            for image in collection.images:
                parts = _key(f"{collection.name}/{image.path}")
                self.whole[parts[1:]].append(image)
                for spelling in {parts, (*parts[:-1], PurePosixPath(parts[-1]).stem)}:
                    for start in range(len(parts)):
                        self.endings[spelling[start:]].append(image)

    def matches(self, listed: str) -> list[ImageFile]:
        """The listed path may start further down than the image's own, or further up."""
        parts = _key(listed)
        endings = (parts[start:] for start in range(len(parts)))
        if parts not in self.whole and parts in self.endings:
            return self.endings[parts]
        found = next((self.whole[ending] for ending in endings if ending in self.whole), [])
        named = (self.endings.get(parts[-len(_key(image.path)) - 1 :], []) for image in found)
        return next(filter(None, named), found)  # the holder's own name settles a tie


def names_images(cells: np.ndarray) -> bool:
    """Whether a column of text starts with image file names."""
    head = [cell for cell in cells[:PROBED_ROWS].tolist() if cell]
    return 2 * sum(map(is_image, head)) >= len(head) > 0


def open_manifest(path: Path, options: ReadOptions, finder: Finder) -> Manifest | None:
    """None unless the file is a narrow table with a column of image paths."""
    if path.is_file() and (path.suffix.lower() not in _TABLES or path.stat().st_size > _MAX_BYTES):
        return None
    table = read_tables(path, replace(options, array=None))[0]
    if table.matrix is not None or len(table.cells) > MAX_COLUMNS or _has_series(table, options):
        return None
    heads = {name: as_text(cells[:PROBED_ROWS]) for name, cells in table.cells.items()}
    columns = [name for name, head in heads.items() if names_images(head)] or [
        name for name, head in heads.items() if all(map(finder.matches, head.tolist()))
    ]
    if not columns:
        return None
    # The longest: a bare file name often stands beside the path.
    column = find(options.id_column or "", columns) or max(
        columns, key=lambda name: ("mask" not in key(name), len(heads[name][0]))
    )
    if options.header == "auto":
        # Among cells of text only, the paths are what tells a header from a row.
        first = heads[column][0]
        if table.has_header and is_image(column):
            return open_manifest(path, replace(options, header="no"), finder)
        if not table.has_header and not is_image(first) and not finder.matches(first):
            return open_manifest(path, replace(options, header="yes"), finder)
    return Manifest(path, table, column)


def read_manifest(
    manifest: Manifest,
    finders: list[Finder],
    options: ReadOptions,
    first_row: int,
    precedent: Part | None,
) -> tuple[Part, list[ImageFile]]:
    """The manifest's rows, whose stand-in features number the images from `first_row`."""
    table = manifest.table
    listed = as_text(table.cells[manifest.column]).tolist()
    found = [_locate(manifest, path, finders) for path in listed]
    if not any(found):
        raise InputError(
            f"{table.file} lists images, such as {listed[0]!r}, but none of them is there. Paths "
            "are relative to the manifest, or to a zip or folder given together with it. "
            "If this is a table of features, choose its feature columns."
        )
    _require_distinct(table.file, listed, found)
    images = [
        image or ImageFile(table.file, path or f"row {table.row_number(row)}", _missing)
        for row, (path, image) in enumerate(zip(listed, found, strict=True))
    ]
    numbers = Matrix("", first_row + np.arange(len(table))[:, None])
    options = replace(options, id_column=manifest.column)
    part = extract(replace(table, matrix=numbers), options, precedent)
    columns = tuple(
        replace(column, reason="image paths" if column.role == "id" else "not an image")
        if column.role in ("id", "metadata")
        else column
        for column in part.columns
    )
    note = f"{table.file} lists {counted(len(table), 'image')} in {manifest.column!r}."
    rows = replace(part.rows, ids=np.char.replace(listed, "\\", "/"))
    return replace(part, rows=rows, columns=columns, notes=(note, *part.notes)), images


def _has_series(table: Table, options: ReadOptions) -> bool:
    """Numbers under f1, f2, f3, … are features, whatever stands beside them."""
    stems = Counter(re.sub(r"\d+", "", name) for name in numeric_columns(table, options.decimal))
    return max(stems.values(), default=0) > 2


def _key(path: str) -> _Key:
    return tuple(name for name in fold(path).replace("\\", "/").split("/") if name.strip("."))


def _missing() -> bytes:
    raise FileNotFoundError("there is no such file")


def _locate(manifest: Manifest, listed: str, finders: list[Finder]) -> ImageFile | None:
    file = manifest.table.file
    if beside := manifest.beside(listed):
        return ImageFile(file, listed, reader(beside))
    found = next(filter(None, (finder.matches(listed) for finder in finders)), [])
    if len(found) > 1:
        raise InputError(
            f"{file}: {listed!r} could be {listing([image.path for image in found], 3)}. "
            "List each image with its folders."
        )
    return found[0] if found else None


def _require_distinct(file: str, listed: list[str], found: list[ImageFile | None]) -> None:
    """With one domain's folder missing, its paths could end like those of another."""
    claims: dict[ImageFile, str] = {}
    for path, image in zip(listed, found, strict=True):
        if image and _key(claims.setdefault(image, path)) != _key(path):
            raise InputError(
                f"{file}: {claims[image]!r} and {path!r} both lead to {image.path!r} in "
                f"{image.holder}. Give the zip or folder that holds them both."
            )
