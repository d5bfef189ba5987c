"""From files to upright 8-bit pictures, a batch at a time on several threads."""

import hashlib
import io
import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from vardass_engine import cache, limits
from vardass_engine.data.images.collection import ImageFile
from vardass_engine.errors import InputError
from vardass_engine.guests import require_room
from vardass_engine.storage import fingerprint

# Part of every cache key: raise it when the same file would give other pixels.
VERSION = 1
# Pillow goes by content, and would hand a PostScript file named .jpg to Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "PPM")
_GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16B", "I;16L")
_BATCH = 64
THREADS = min(os.cpu_count() or 1, 16)

Advance = Callable[[int], None]  # called with the number of images just finished
_Result = TypeVar("_Result")


class DamagedImagesError(InputError):
    def __init__(self, causes: dict[ImageFile, str]) -> None:
        image, cause = next(iter(causes.items()))
        super().__init__(f"{image.holder}: {image.path} can't be read ({cause}).")
        self.images = set(causes)


@dataclass(frozen=True)
class Header:
    digest: str  # of the whole file
    shorter_side: int
    pixels: int
    is_grey: bool


def read_headers(images: Sequence[ImageFile], advance: Advance) -> list[Header]:
    return [header for batch in in_batches(images, _header, _BATCH, advance) for header in batch]


def squares(
    images: Sequence[ImageFile], digests: list[str], side: int, channels: int, advance: Advance
) -> np.ndarray:
    """`(n, side, side, channels) uint8`, mapped from a cached file so that any n fits in memory."""
    key, shape = fingerprint(VERSION, digests, side, channels), (len(images), side, side, channels)
    if (kept := cache.load("images", key, mapped=True)) is not None:
        advance(len(images))
        return kept
    require_room(math.prod(shape))
    batches = partial(in_batches, images, partial(_square, side, channels), _BATCH, advance)
    with suppress(OSError), cache.writing("images", key) as stream:
        header = {"descr": "|u1", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(stream, header)
        stream.writelines(chain.from_iterable(batches()))
    if (kept := cache.load("images", key, mapped=True)) is not None:
        return kept
    limits.require_memory("With the disk full, decoding these images", math.prod(shape))
    rows = (np.frombuffer(row, np.uint8) for batch in batches() for row in batch)
    return np.fromiter(rows, (np.uint8, math.prod(shape[1:])), len(images)).reshape(shape)


def picture(content: bytes, side: int, channels: int = 3) -> Image.Image:
    """The image as a viewer shows it, on white, with detail enough to be shrunk to `side`."""
    image: Image.Image = _open(content)
    # A JPEG decodes quicker at a fraction of its size; twice the side leaves no visible trace.
    image.draft(None, (2 * side, 2 * side))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "F" or image.mode.startswith("I"):
        image = _eight_bit(image)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB" if channels == 3 else "L")


def in_batches(
    images: Sequence[ImageFile], convert: Callable[[bytes], _Result], size: int, advance: Advance
) -> Iterator[list[_Result]]:
    """Converts one batch ahead. The unreadable images are reported together, at the end."""
    causes: dict[ImageFile, str] = {}

    def attempt(image: ImageFile) -> _Result | None:
        try:
            return convert(image.read())
        except Exception as error:  # each format has its own errors for a damaged file
            unknown = isinstance(error, UnidentifiedImageError)
            causes[image] = "it is empty or no image" if unknown else str(error)[:200]
            return None

    with ThreadPoolExecutor(THREADS) as pool:
        ahead = pool.map(attempt, images[:size])
        for end in range(size, len(images) + size, size):
            batch, ahead = list(ahead), pool.map(attempt, images[end : end + size])
            if not causes:
                yield [result for result in batch if result is not None]
            advance(len(batch))
    if causes:
        raise DamagedImagesError({image: causes[image] for image in images if image in causes})


def _open(content: bytes) -> Image.Image:
    Image.init()
    try:
        image = Image.open(io.BytesIO(content), formats=[f for f in _FORMATS if f in Image.OPEN])
    except Image.DecompressionBombError as error:
        raise limits.LimitError(
            f"it is past the limit of {limits.IMAGE_PIXELS:,} pixels"
        ) from error
    limits.require_at_most("it", image.width * image.height, limits.IMAGE_PIXELS, "pixels")
    return image


def _header(content: bytes) -> Header:
    image = _open(content)
    digest = hashlib.sha256(content).hexdigest()
    return Header(digest, min(image.size), image.width * image.height, image.mode in _GREY_MODES)


def _square(side: int, channels: int, content: bytes) -> bytes:
    # Bilinear, as in the encoders, so that it matters little which of the two resizes an image.
    image = picture(content, side, channels)
    return ImageOps.fit(image, (side, side), Image.Resampling.BILINEAR).tobytes()


def _eight_bit(image: Image.Image) -> Image.Image:
    """One scale for all images, since brightness may be the very shift under study."""
    values = np.asarray(image)
    if image.mode == "F" or values.min() < 0 or values.max() > 65535:
        raise ValueError("its pixels have no fixed range; save it with 8 or 16 bits")
    return Image.fromarray(np.rint(values / 257).astype(np.uint8))
