"""Where the app's own files are, and where each person's data is stored.

A scope says whose work is being done: the owner's, or a guest's. It is a plain string, so it can be
sent to a worker. Outside a server, all work is the owner's.
"""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import ParamSpec, TypeVar

from vardass_engine.errors import InputError

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries the app inside the package; a checkout has it alongside.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP_ROOT / "assets"

OWNER = "owner"  # any other scope is the name of a guest's folder
GUESTS = "guests"

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_scope: ContextVar[str | None] = ContextVar("scope", default=None)
_find_scope: Callable[[], str | None] = lambda: OWNER  # noqa: E731


class LostScopeError(RuntimeError):
    """Code in a server used stored data without saying for whom. See `carried`."""


def serve_others(find_scope: Callable[[], str | None] = lambda: None) -> None:
    """From now on this process assumes no scope: outside `within`, it asks `find_scope`."""
    global _find_scope
    _find_scope = find_scope


def scope() -> str:
    if found := _scope.get() or _find_scope():
        return found
    raise LostScopeError("It is not known whose data this is.")


def is_owner() -> bool:
    return scope() == OWNER


@contextmanager
def within(whose: str) -> Iterator[None]:
    earlier = _scope.set(whose)
    try:
        yield
    finally:
        _scope.reset(earlier)


def carried(work: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """`work` bound to the present scope, for another thread to call."""
    return within(scope())(work)


def home(*parts: str) -> Path:
    """A folder under `VARDASS_HOME`, or under a guest's part of it, created on first use."""
    root = Path(os.environ.get("VARDASS_HOME") or "~/.vardass").expanduser().resolve()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = root.joinpath(*(() if is_owner() else (GUESTS, scope())), *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def may_read(path: str | os.PathLike[str]) -> bool:
    """A guest may read only their own folder and the app's assets, wherever links lead."""
    if is_owner():
        return True
    # By name first, since on Windows merely resolving a network path contacts its host.
    return all(
        any(Path(settle(path)).is_relative_to(folder) for folder in (home(), ASSETS))
        for settle in (os.path.abspath, os.path.realpath)
    )


def require_readable(path: str | os.PathLike[str]) -> None:
    """Call it before looking at the path, so that a guest cannot learn whether it exists."""
    if not may_read(path):
        raise InputError(f"{Path(path).name} is outside your uploads. Guests can read only those.")


def without_paths(text: str) -> str:
    """For a guest, each of the server's paths in a message is cut to its last name."""
    if is_owner():
        return text
    between = r"[\\/]+"  # an OSError doubles backslashes
    roots = (home(), home().parents[1], APP_ROOT, sys.prefix, sys.base_prefix, Path.home())
    known = "|".join(
        between.join(map(re.escape, re.split(between, str(root))))
        for root in roots
        if Path(root).name
    )
    return re.sub(rf"(?:{known})(?:{between}[^\\/\s'\"]+(?={between}))*(?:{between}|\b)", "", text)
