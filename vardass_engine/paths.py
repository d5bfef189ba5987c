"""Where the app's own files are, and where a user's data is stored."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries the app inside the package; a checkout has it alongside.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP_ROOT / "assets"


def home(*parts: str) -> Path:
    """A folder under `VARDASS_HOME`, created on first use and private to its owner."""
    root = Path(os.environ.get("VARDASS_HOME") or "~/.vardass").expanduser().resolve()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = root.joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
