"""Opening a text file, gzipped or not."""

import gzip
from pathlib import Path
from typing import IO

from vardass_engine.data.files.options import ReadOptions


def open_text(path: Path, options: ReadOptions) -> IO[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    encoding = "utf-8-sig" if options.encoding.lower() in ("utf-8", "utf8") else options.encoding
    return opener(path, "rt", encoding=encoding)
