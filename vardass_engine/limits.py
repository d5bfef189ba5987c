"""How much a file may hold. Readers ask here with what it claims, before they allocate any of it.

`what` starts the refusal's sentence, and is usually the file's name.
"""

import math
from collections.abc import Iterable, Sequence
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import psutil

from vardass_engine import guests
from vardass_engine.errors import InputError
from vardass_engine.paths import is_owner

FILE_BYTES = 500 * 10**9  # also of all that a zip unpacks to
ROWS = 100_000_000
COLUMNS = 1_000_000
CLASSES = 100_000
SHEET_CELLS = 100_000_000  # calamine's own limit, which it checks before it allocates
IMAGE_BYTES = 10**9
IMAGE_PIXELS = 175_000_000  # just under the size that Pillow refuses in its own words
IMAGE_SIDE = 2048  # at which images are embedded or enter a network

Claim = tuple[Sequence[int], int]  # an array's shape, and the bytes of one value


class LimitError(InputError):
    """The input is larger than the product takes."""


def memory() -> int:
    """The bytes that one file's values may take once they are read."""
    installed = psutil.virtual_memory().total
    return installed if is_owner() else min(installed, 2 * guests.room())


def require_at_most(what: str, count: int, limit: int, noun: str) -> None:
    if count > limit:
        raise LimitError(f"{what} has {count:,} {noun}, and the limit is {limit:,}.")


def require_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"{what} holds {_in_gb(size)}, and the limit is {_in_gb(limit)}.")


def require_memory(what: str, size: int) -> None:
    if size > memory():
        whose = "all that this computer has" if is_owner() else "a guest's share"
        raise LimitError(
            f"{what} needs {_in_gb(size)} of memory or more, and the limit is "
            f"{_in_gb(memory())}, {whose}. Use fewer rows or columns."
        )


def require_table(what: str, rows: int, columns: int, itemsize: int = 8) -> None:
    require_at_most(what, rows, ROWS, "rows")
    require_at_most(what, columns, COLUMNS, "columns")
    require_memory(f"{what}, at {rows:,} × {columns:,},", rows * columns * itemsize)


def require_arrays(what: str, claims: Iterable[Claim]) -> None:
    """For arrays that are read together, while it is not known which way round they are."""
    size = 0
    for shape, itemsize in claims:
        lengths = [abs(int(length)) for length in shape]
        require_at_most(what, max(lengths, default=0), ROWS, "rows")
        size += math.prod(lengths) * max(itemsize, 1)
    require_memory(what, size)


def unpacked_size(what: str, archive: ZipFile) -> int:
    """What the members claim, if that is within the limit. `zipfile` yields no more than that."""
    members = archive.infolist()
    # It unpacks a block of bzip2 or LZMA whole, however large, before it cuts it to the claim.
    if not is_owner() and {m.compress_type for m in members} - {ZIP_STORED, ZIP_DEFLATED}:
        raise LimitError(f"{what} is compressed in an unusual way. Save it as an ordinary zip.")
    size = sum(member.file_size for member in members)
    require_size(f"{what}, unpacked,", size, FILE_BYTES)
    return size


def _in_gb(size: int) -> str:
    return f"{size / 10**9:,.1f} GB"
