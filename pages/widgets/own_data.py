"""Loading a user's files, and answering the questions that reading them raises."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets import workspace
from pages.widgets.fields import setting_widget
from pages.widgets.text import refusal
from pages.widgets.uploads import upload
from vardass_engine.data.files.options import NONE, ReadOptions
from vardass_engine.data.images.options import ImageOptions
from vardass_engine.data.store import save_dataset
from vardass_engine.errors import ChoiceNeededError, InputError
from vardass_engine.guests import BACKBONES
from vardass_engine.paths import ASSETS, is_owner
from vardass_engine.settings import title, value_type

_ACCEPTED = (
    "Feature tables and arrays (CSV, Excel, Parquet, NPZ, MATLAB, HDF5, AnnData and more), or a "
    "zip of images. Several files are pooled, and one file may hold both domains."
)
_BACKBONES = (*BACKBONES, "pixels")
_READ_FIELDS = {field.name: field for field in fields(ReadOptions)}


def load_own(*, by_path: bool) -> None:
    ask = _paths if by_path and is_owner() else upload
    files = {
        "source": ask("Source", "source", help=_ACCEPTED),
        "target": ask("Target (labels are optional)", "target", help=_ACCEPTED),
    }
    prefixes = {side: _corrections_prefix(side, paths) for side, paths in files.items()}
    prefix = prefixes["source"]
    actions, outcome = st.container(horizontal=True), st.container()
    with st.expander("Correct how files are read"):
        options = _read_options(prefix)
        for side in ("source", "target"):
            label = f"{side.capitalize()} labels, if in a file of their own"
            files[f"{side}_labels"] = ask(label, f"{prefixes[side]}labels")
    with st.expander("Images"):
        weights = ask(
            "Local backbone weights", "backbone_weights", help="Safetensors or a state dict."
        )
        images = ImageOptions(
            backbone=setting_widget(ImageOptions, "backbone", suggestions=_BACKBONES),
            backbone_weights=str(weights[0]) if weights else None,
            image_size=setting_widget(ImageOptions, "image_size"),
        )
    clicked = actions.button("Load", type="primary", icon=":material/input:")
    with actions.popover("Sample files", icon=":material/download:"):
        for sample in sorted((ASSETS / "samples").iterdir()):
            st.download_button(
                sample.name, sample.read_bytes, sample.name, on_click="ignore", type="tertiary"
            )
    with outcome:
        if st.session_state.pop("load.again", False) or clicked:
            _load(files, options, images)
        _show_problem(files, prefix)


def _paths(label: str, key: str, help: str | None = None) -> list[Path]:
    hint = "Path of a file or folder; separate several with ;"
    typed = st.text_input(
        label, key=f"{key}.path", help=help, placeholder=hint, persist_state="session"
    )
    return [Path(path) for part in typed.split(";") if (path := part.strip().strip("\"'"))]


def _corrections_prefix(side: str, files: list[Path]) -> str:
    """A key prefix that changes with a side's files, whose labels and options suit no others."""
    earlier, turn = st.session_state.get(f"corrected.{side}", ([], 0))
    turn += bool(earlier) and earlier != files
    st.session_state[f"corrected.{side}"] = files, turn
    return f"read.{side}.{turn}."


def _read_options(prefix: str) -> ReadOptions:
    dataset = workspace.current().dataset
    columns = [column.name for column in dataset.columns]
    offers = {"column": [NONE, *columns], "columns": columns, "domains": [*dataset.domain_names]}
    with st.grid(2):
        values = {
            name: setting_widget(
                ReadOptions, name, prefix + name, suggestions=offers.get(name.split("_")[-1])
            )
            for name in _READ_FIELDS
        }
    return ReadOptions(**values)


def _load(files: dict[str, Any], options: ReadOptions, images: ImageOptions) -> None:
    from vardass_engine.data.loading import load_dataset

    bar = st.empty()

    def progress(text: str, share: float) -> None:
        with bar.container():
            st.text(text)
            st.progress(share)

    try:
        dataset = load_dataset(**files, options=options, images=images, progress=progress)
        workspace.change(data=save_dataset(dataset))
    except (InputError, OSError) as error:
        st.session_state["load.problem"] = files, error.with_traceback(None)
        bar.empty()
    else:
        st.session_state.pop("load.problem", None)
        st.rerun()


def _show_problem(files: dict[str, Any], prefix: str) -> None:
    failed_files, error = st.session_state.get("load.problem", (None, None))
    if failed_files != files:
        return
    refusal(f"{error} The data from before is still loaded.")
    if isinstance(error, ChoiceNeededError) and error.option in _READ_FIELDS:
        several = value_type(_READ_FIELDS[error.option]) is tuple
        ask: Any = st.multiselect if several else st.selectbox
        answer = ask(title(error.option), error.choices, key=f"answer.{error.option}")

        def accept() -> None:
            key = prefix + error.option
            earlier = st.session_state[key] if error.option == "ignore_columns" else []
            st.session_state[key] = [*dict.fromkeys([*earlier, *answer])] if several else answer
            st.session_state["load.again"] = True

        st.button("Load with this choice", on_click=accept, disabled=not answer)
