"""Uploaded files, kept on disk for the session, since an uploader forgets them on a page switch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st

from pages.widgets.text import aside
from vardass_engine.data.files.names import listing
from vardass_engine.paths import home


@dataclass(frozen=True)
class _Kept:
    folder: TemporaryDirectory[str]  # deleted when the session lets go of it
    files: list[Path]


def upload(label: str, key: str, *, several: bool = True, **options: Any) -> list[Path]:
    kept_key = f"{key}.kept"

    def keep() -> None:
        uploaded = st.session_state[key]
        st.session_state[kept_key] = _keep(uploaded if several else [uploaded] if uploaded else [])

    shown = st.file_uploader(
        label, accept_multiple_files=several, key=key, on_change=keep, **options
    )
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
    folder, files = TemporaryDirectory(dir=home("scratch")), []
    for number, file in enumerate(uploaded):
        path = Path(folder.name, Path(file.name).name)
        if path in files:
            path = Path(folder.name, str(number), path.name)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(file.getbuffer())
        files.append(path)
    return _Kept(folder, files)
