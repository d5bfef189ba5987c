"""Uploaded files, kept on disk for the session, since an uploader forgets them on a page switch."""

import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets.text import aside, refusal
from vardass_engine import guests
from vardass_engine.data.files.names import listing
from vardass_engine.errors import InputError
from vardass_engine.paths import is_owner
from vardass_engine.scratch import Scratch


@dataclass(frozen=True)
class _Kept:
    folder: Scratch  # deleted when the session lets go of it
    files: list[Path]


def upload(label: str, key: str, *, several: bool = True, **options: Any) -> list[Path]:
    kept_key, refused_key = f"{key}.kept", f"{key}.refused"

    def keep() -> None:
        uploaded = st.session_state[key]
        files = uploaded if several else [uploaded] if uploaded else []
        st.session_state.pop(kept_key, None)  # first, to free its room
        st.session_state.pop(refused_key, None)
        try:
            if files:
                st.session_state[kept_key] = _keep(files)
        except (InputError, OSError) as error:
            st.session_state[refused_key] = f"The upload could not be kept. {error}"

    if not is_owner():
        megabytes = math.ceil(guests.room() / 10**6)
        options["max_upload_size"] = min(megabytes, st.get_option("server.maxUploadSize"))
    shown = st.file_uploader(
        label, accept_multiple_files=several, key=key, on_change=keep, **options
    )
    if shown and refused_key in st.session_state:
        refusal(st.session_state[refused_key])
    files = st.session_state[kept_key].files if kept_key in st.session_state else []
    if files and not shown:
        with st.container(horizontal=True, vertical_alignment="center"):
            aside(f"Using {listing([file.name for file in files], 3)}.")
            st.button(
                "Remove",
                f"{key}.remove",
                type="tertiary",
                on_click=st.session_state.pop,
                args=[kept_key],
            )
    return files


def _keep(uploaded: Sequence[Any]) -> _Kept:
    guests.require_room(sum(file.size for file in uploaded))
    folder, files = Scratch(), []
    for number, file in enumerate(uploaded):
        path = Path(folder.name, _plain_name(file.name))
        if path.exists():
            path = Path(folder.name, str(number), path.name)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(file.getbuffer())
        files.append(path)
    return _Kept(folder, files)


def _plain_name(name: str) -> str:
    """One that stays inside its folder. It names the data, so no more changes than must."""
    forbidden = r'[<>:"\\|?*\0]' if sys.platform == "win32" else r"\0"
    return re.sub(forbidden, "_", name.rpartition("/")[2]).rstrip(". ") or "upload"
