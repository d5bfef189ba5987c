"""Keeping a download until its browser has fetched it."""

import math
import time

from streamlit.runtime.media_file_manager import MediaFileManager

GRACE_SECONDS = 30


def outlast_other_pages(files: MediaFileManager) -> None:
    """Space out the sweeps of unused files.

    A file made on a click belongs to no page, so the second sweep deletes it. Streamlit sweeps
    whenever anyone's page redraws, which beside live runs is many times a second.
    """
    sweep, last = files.remove_orphaned_files, -math.inf

    def now_and_then() -> None:
        nonlocal last
        if (now := time.monotonic()) - last >= GRACE_SECONDS:
            last = now
            sweep()

    files.remove_orphaned_files = now_and_then  # type: ignore[method-assign]
