"""The paths that a caller names, one or several, once it is known that they may be read."""

import os
from collections.abc import Sequence
from pathlib import Path

from vardass_engine.paths import require_readable

FilePath = str | os.PathLike[str]
Files = FilePath | Sequence[FilePath] | None


def as_paths(files: Files) -> list[Path]:
    listed = [files] if isinstance(files, str | os.PathLike) else files or ()
    paths = [Path(file).expanduser() for file in listed]
    for path in paths:
        require_readable(path)
    return paths
