"""Opening a text file, gzipped or not, and measuring it before it is parsed."""

import gzip
from functools import partial
from pathlib import Path
from typing import IO

from vardass_engine import limits
from vardass_engine.data.files.options import ReadOptions


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def open_text(path: Path, options: ReadOptions) -> IO[str]:
    opener = gzip.open if is_gzipped(path) else open
    encoding = "utf-8-sig" if options.encoding.lower() in ("utf-8", "utf8") else options.encoding
    return opener(path, "rt", encoding=encoding)


def count_lines(path: Path) -> int:
    """One pass that keeps nothing and stops at a limit, since gzip does not state its size."""
    size = lines = 0
    with (gzip.open if is_gzipped(path) else open)(path, "rb") as file:
        for block in iter(partial(file.read, 2**22), b""):
            size += len(block)
            lines += block.count(b"\n") or block.count(b"\r")
            limits.require_memory(path.name, size)
            limits.require_at_most(path.name, lines, limits.ROWS, "rows or more")
    return lines
