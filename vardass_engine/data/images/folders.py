"""What a collection's folders mean: `image`, `class/image` or `domain/class/image`."""

from collections import Counter, defaultdict
from itertools import compress, takewhile
from statistics import median_high, median_low

import numpy as np

from vardass_engine.data.domain import UNLABELLED, Column, Domain
from vardass_engine.data.files.extraction import Part
from vardass_engine.data.files.labels import canonical
from vardass_engine.data.files.names import SIDES, counted, fold, listing
from vardass_engine.data.files.options import NONE, ReadOptions
from vardass_engine.data.images.collection import Collection, ImageFile
from vardass_engine.errors import ChoiceNeededError, InputError

OUTER, INNER = "outer", "inner"  # as the label column: which level of folders names the class
# What the column options may name, as for a table.
FOLDER_COLUMNS = {"label_column": ("class", OUTER, INNER), "domain_column": ("domain",)}
_CONTAINERS = ("images", "imgs", "jpegimages")
_NO_CLASS = ("unlabeled", "unlabelled")
# Not "s" and "t", which may be classes of letters.
_SPLITS = {*SIDES, "val", "valid", "validation"} - {"s", "t"}
_STRAY_SHARE = 0.05
_STRAY_COUNT = 2

_Folders = tuple[str, ...]


def read_folders(
    collection: Collection, options: ReadOptions, first_row: int
) -> tuple[Part, list[ImageFile]]:
    """The collection's rows, whose stand-in features number the images from `first_row`."""
    images, paths, notes = _unwrap(collection)
    places = _places(collection.file, paths, options)
    domains, labels = (np.array(names) for names in zip(*map(places.get, paths), strict=True))
    has_domains = len(set(domains)) > 1 and fold(options.domain_column or "") != NONE
    has_labels = bool((labels != UNLABELLED).any()) and fold(options.label_column or "") != NONE
    rows = Domain(
        name=collection.name,
        features=first_row + np.arange(len(images))[:, None],
        labels=labels if has_labels else None,
        ids=np.array([image.path for image in images]),
        metadata={"domain": domains} if has_domains else {},
    )
    columns = [
        *([Column("domain", "domain", "folder names")] if has_domains else []),
        *([Column("class", "label", "folder names")] if has_labels else []),
        Column("path", "id", "file names"),
    ]
    layout = "/".join([*(column.name for column in columns[:-1]), "image"])
    read_as = layout if len(columns) > 1 else "one flat set"
    notes.append(f"{collection.file}: {counted(len(images), 'image')}, read as {read_as}.")
    part = Part(
        file=collection.file,
        rows=rows,
        roles={},
        columns=tuple(columns),
        domain_column="domain" if has_domains else None,
        notes=(*collection.notes, *notes),
    )
    return part, images


def _unwrap(collection: Collection) -> tuple[list[ImageFile], list[_Folders], list[str]]:
    """Each image's folders, without those that wrap them all and without stray previews."""
    images = collection.images
    paths = [
        tuple(name for name in image.path.split("/")[:-1] if fold(name) not in _CONTAINERS)
        for image in images
    ]
    counts = Counter(paths)
    parents = {path[:depth] for path in counts for depth in range(len(path))}
    # Images beside the class folders, as opposed to those of a class that has a subfolder.
    outside = [
        path
        for path in counts.keys() & parents
        if counts[path] <= sum(n for other, n in counts.items() if _is_below(other, path))
        and _is_above_classes(path, counts)
    ]
    strays = [image.path for image, path in zip(images, paths, strict=True) if path in outside]
    if len(strays) > max(_STRAY_COUNT, _STRAY_SHARE * len(images)):
        raise _partly_sorted(collection.file, strays)
    kept = [path not in outside for path in paths]
    images, paths = list(compress(images, kept)), list(compress(paths, kept))
    levels = zip(*set(paths), strict=False)
    wrapping = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    paths = [path[wrapping:] for path in paths]
    if () in paths and any(paths):
        loose = [image.path for image, path in zip(images, paths, strict=True) if not path]
        raise _partly_sorted(collection.file, loose)
    note = f"{collection.file}: left out images that are in no class folder: {listing(strays, 3)}."
    return images, paths, [note] if strays else []


def _is_below(path: _Folders, parent: _Folders) -> bool:
    return len(path) > len(parent) and path[: len(parent)] == parent


def _is_above_classes(path: _Folders, counts: Counter[_Folders]) -> bool:
    return len(path) < median_low(len(other) for other in counts if other != path)


def _partly_sorted(file: str, loose: list[str]) -> InputError:
    return InputError(
        f"{file} has {counted(len(loose), 'image')} beside its subfolders, such as {loose[0]!r}, "
        "so its classes are unclear. Move each into its class's folder, or into one named "
        f"{_NO_CLASS[-1]!r}."
    )


def _places(
    file: str, paths: list[_Folders], options: ReadOptions
) -> dict[_Folders, tuple[str, str]]:
    """The domain and the class that each distinct folder stands for."""
    if not any(paths):
        return {(): ("", UNLABELLED)}
    below: dict[str, list[_Folders]] = defaultdict(list)
    for path in paths:
        below[path[0]].append(path)
    depths = {top: median_high(map(len, inside)) for top, inside in below.items()}
    inner = {
        top: {fold(path[depths[top] - 1]) for path in inside if len(path) >= depths[top]}
        for top, inside in below.items()
        if depths[top] > 1
    }
    shared = len(set().union(*inner.values())) < sum(map(len, inner.values()))
    level = fold(options.label_column or "")
    if level != OUTER and _tops_are_domains(file, list(below), inner, shared, options):
        places = {
            path: (path[: depth - 1], path[depth - 1]) if depth > 1 else (path[:1], UNLABELLED)
            for path in set(paths)
            for depth in [min(depths[path[0]], len(path))]
        }
    else:
        places = {path: (path[1:2] if shared else (), path[0]) for path in set(paths)}
    return {
        path: (
            canonical("/".join(domain)),
            UNLABELLED if fold(label) in _NO_CLASS else canonical(label),
        )
        for path, (domain, label) in places.items()
    }


def _tops_are_domains(
    file: str, tops: list[str], inner: dict[str, set[str]], shared: bool, options: ReadOptions
) -> bool:
    """`inner` has the subfolders of each top folder whose images are mostly in subfolders."""
    chosen = {fold(canonical(name)) for name in options.source_domains + options.target_domains}
    names = {fold(canonical(top)) for top in tops}
    if names <= _SPLITS or (inner and chosen & names):
        return True
    level = fold(options.label_column or "")
    if level == NONE:
        return bool(inner or chosen & names)
    divided = [top for top, classes in inner.items() if len(classes) > 1]
    if not divided:
        return level == INNER and bool(inner)
    if shared or level == INNER:
        return True
    raise ChoiceNeededError(
        f"{file}: {divided[0]!r} has the subfolders {listing(sorted(inner[divided[0]]), 3)}, which "
        f"no folder beside it has. Say whether the classes are the {OUTER} folders "
        f"({listing(tops, 3)}) or the {INNER} ones.",
        "label_column",
        (OUTER, INNER),
    )
