"""What guests may cost the owner of a server. The owner has none of these limits."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from vardass_engine.errors import InputError
from vardass_engine.paths import GUESTS, OWNER, home, is_owner, within

KEPT_DAYS = 7  # after the last visit
RUN_MINUTES = 30
SHARES = 10  # all guests together get this many times the room of one
BACKBONES = ("resnet18", "resnet50", "convnext_tiny", "vit_small_patch16_224")


def room() -> int:
    """The bytes that one guest may store."""
    return int(float(os.environ.get("VARDASS_GUEST_GB") or 1) * 10**9)


def require_room(needed: int = 0) -> None:
    if is_owner():
        return
    if _size(home()) + needed >= room():
        raise InputError(
            f"A guest can store {room() / 10**9:g} GB here, and this needs more. To make room, "
            "delete a run, or open Guest at the top of the page and delete your data."
        )
    if _size(_folder()) + needed >= SHARES * room():
        raise InputError("This server has no room left for guests. Tell its owner.")


def require_offered(backbone: str) -> None:
    """Some backbones are downloads of many gigabytes, and take as much memory."""
    if backbone not in BACKBONES and not is_owner():
        raise InputError(f"Guests can use only these backbones: {', '.join(BACKBONES)}.")


def require_allowance(seconds: float, lent: int = 0) -> None:
    """For a run to call as it trains, with its time so far and the bytes that it will give back."""
    if seconds > 60 * RUN_MINUTES and not is_owner():
        raise InputError(f"A guest's run can take {RUN_MINUTES} minutes. Use fewer steps or seeds.")
    require_room(-lent)


def note_visit() -> None:
    os.utime(home())


def forget() -> None:
    """Delete all that the present guest has stored."""
    if not is_owner():
        shutil.rmtree(home(), ignore_errors=True)


def forget_absent() -> None:
    """Only folders named after a digest: VARDASS_HOME may hold the owner's other files too."""
    for folder in _folder().glob("guest-" + "[0-9a-f]" * 32):
        with suppress(OSError):  # its guest has just deleted it
            if time.time() - folder.stat().st_mtime > KEPT_DAYS * 24 * 3600:
                shutil.rmtree(folder)


def _folder() -> Path:
    with within(OWNER):
        return home() / GUESTS


def _size(folder: Path) -> int:
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with suppress(OSError):  # drafts come and go
                total += Path(parent, name).lstat().st_size
    return total
