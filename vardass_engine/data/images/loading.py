"""From images to a Dataset: list them, decode them, embed them."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from heapq import nlargest
from pathlib import Path
from statistics import median_high

import numpy as np

from vardass_engine import limits
from vardass_engine.data.domain import PIXELS, Column, Dataset, Domain, Embedding
from vardass_engine.data.files.extraction import take_rows
from vardass_engine.data.files.labels import harmonise
from vardass_engine.data.files.names import counted, listing
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.requirements import require_rows
from vardass_engine.data.images.catalogue import Catalogue, read_catalogue
from vardass_engine.data.images.collection import ImageFile
from vardass_engine.data.images.decoding import (
    THREADS,
    Advance,
    DamagedImagesError,
    Header,
    read_headers,
    squares,
)
from vardass_engine.data.images.options import ImageOptions
from vardass_engine.errors import ChoiceNeededError, InputError

Progress = Callable[[str, float], None]
LARGEST_PIXELS_SIDE = 32


def load_images(
    sides: list[list[Path]],
    options: ReadOptions,
    wanted: ImageOptions | Embedding,
    device: str,
    progress: Progress,
    min_rows: int,
) -> Dataset:
    progress("Listing images", 0.0)
    with ExitStack() as open_files:
        catalogue = read_catalogue(sides, options, open_files)
        dropped: list[ImageFile] = []
        while True:
            require_rows(catalogue.dataset, max(min_rows, 1), "readable image")
            try:
                dataset = _decode(catalogue, wanted, device, progress)
                break
            except DamagedImagesError as damage:
                if options.bad_cells != "drop":
                    raise ChoiceNeededError(
                        f"{damage} Replace or drop the unreadable images "
                        f"({len(damage.images):,} found so far).",
                        "bad_cells",
                        ("drop",),
                    ) from damage
                dropped += [image for image in catalogue.images if image in damage.images]
                catalogue = _without(catalogue, damage.images)
    if dropped:
        paths = listing([image.path for image in dropped])
        note = f"Dropped {counted(len(dropped), 'unreadable image')}: {paths}."
        dataset = replace(dataset, notes=(*dataset.notes, note))
    return harmonise(dataset)


def _without(catalogue: Catalogue, damaged: set[ImageFile]) -> Catalogue:
    keep = np.array([image not in damaged for image in catalogue.images])
    domains = catalogue.dataset.domains.values()
    kept = [take_rows(domain, keep[domain.features[:, 0]]) for domain in domains]
    return replace(catalogue, dataset=_with_domains(catalogue.dataset, kept))


def _with_domains(dataset: Dataset, domains: list[Domain]) -> Dataset:
    return replace(dataset, source=domains[0], target=domains[1] if domains[1:] else None)


def _decode(
    catalogue: Catalogue, wanted: ImageOptions | Embedding, device: str, progress: Progress
) -> Dataset:
    domains = list(catalogue.dataset.domains.values())
    sides = [domain.features[:, 0] for domain in domains]
    used = np.concatenate(sides).tolist()

    def stage(text: str, start: float, end: float) -> Advance:
        done = 0

        def advance(images: int) -> None:
            nonlocal done
            done += images
            share = start + (end - start) * done / len(used)
            progress(f"{text}: {done:,} of {len(used):,}", min(share, 1.0))

        return advance

    found = read_headers([catalogue.images[row] for row in used], stage("Reading images", 0, 0.05))
    digests = {row: header.digest for row, header in zip(used, found, strict=True)}

    def files(rows: np.ndarray) -> tuple[list[ImageFile], list[str]]:
        return [catalogue.images[row] for row in rows], [digests[row] for row in rows]

    typical_side = median_high(header.shorter_side for header in found)
    embedding = _embedding(wanted, typical_side)
    _require_fit(embedding, found)
    side = min(embedding.image_size, typical_side)
    channels = 1 if all(header.is_grey for header in found) else 3
    advance = stage("Decoding images", 0.05, 0.15)
    pictures = [squares(*files(rows), side, channels, advance) for rows in sides]

    if embedding.backbone == PIXELS:
        # Always in colour, so that the width of new images' features never depends on them.
        advance = stage("Flattening images", 0.15, 1)
        flat = [squares(*files(rows), embedding.image_size, 3, advance) for rows in sides]
        features = [values.reshape(len(values), -1) for values in flat]
    else:
        from vardass_engine.data.images.embedding import Embedder

        embedder = Embedder(embedding, device)
        advance = stage(f"Embedding images with {embedding.backbone}", 0.15, 1)
        features = []
        for rows in sides:
            # Cached by origin, so that no other choice of source and target embeds anything again.
            origins = catalogue.origins[rows]
            groups = [rows[origins == origin] for origin in np.unique(origins)]
            grouped = np.concatenate([embedder.features(*files(g), advance) for g in groups])
            features.append(grouped[np.argsort(np.argsort(origins, kind="stable"))])

    filled = [
        replace(domain, features=values, images=images)
        for domain, values, images in zip(domains, features, pictures, strict=True)
    ]
    dataset = _with_domains(catalogue.dataset, filled)
    how = _account(embedding)
    kept = f"kept as {side} × {side} {'grey' if channels == 1 else 'colour'} centre squares"
    return replace(
        dataset,
        columns=(Column("images", "feature", how), *dataset.columns),
        notes=(*dataset.notes, f"The features are {how}. The images are {kept}."),
        embedding=embedding,
    )


def _require_fit(embedding: Embedding, headers: list[Header]) -> None:
    side = embedding.image_size
    limits.require_at_most("The image size", side, limits.IMAGE_SIDE, "pixels a side")
    if embedding.backbone == PIXELS:
        limits.require_table("The table of these images' pixels", len(headers), 3 * side**2, 1)
    largest = nlargest(THREADS, (header.pixels for header in headers))
    limits.require_memory("Decoding the largest of these images", 4 * sum(largest))


def _embedding(wanted: ImageOptions | Embedding, typical_side: int) -> Embedding:
    if isinstance(wanted, Embedding):
        return wanted
    if wanted.backbone != PIXELS:
        from vardass_engine.data.images.embedding import describe

        return describe(wanted)
    if wanted.backbone_weights:
        raise InputError(
            f"'{PIXELS}' has no weights. Name the backbone that these weights are for."
        )
    return Embedding(PIXELS, wanted.image_size or min(typical_side, LARGEST_PIXELS_SIDE))


def _account(embedding: Embedding) -> str:
    size = f"{embedding.image_size} × {embedding.image_size}"
    if embedding.backbone == PIXELS:
        return f"the red, green and blue values of {size} pixels"
    weights = "local" if embedding.weights else "pretrained"
    return f"those of a frozen {embedding.backbone} with {weights} weights, at {size} pixels"
