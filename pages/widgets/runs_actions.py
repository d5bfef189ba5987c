"""Naming, deleting, exporting and importing a run. Call the buttons in a horizontal container."""

from io import BytesIO

import streamlit as st

from pages.widgets.runs_list import choose
from pages.widgets.text import aside, heading, notice, refusal
from vardass_engine.data.store import dataset_folder, is_stored
from vardass_engine.errors import InputError
from vardass_engine.runs.archive import export_run, import_run
from vardass_engine.runs.data import builtin_name, dataset_of
from vardass_engine.runs.folder import Run
from vardass_engine.runs.keeping import TITLE_LENGTH, delete_record, is_ours, set_title

_OUTCOME = "runs.outcome"


def rename(run: Run) -> None:
    if st.button("Rename", icon=":material/edit:", disabled=not is_ours(run)):
        _rename(run)


def delete(run: Run, live: bool) -> None:
    why = "Stop the run first." if live else None
    if st.button("Delete", icon=":material/delete:", help=why, disabled=live or not is_ours(run)):
        _confirm_deletion(run)


def export_archive(run: Run, disabled: bool) -> None:
    if st.button("Export", icon=":material/folder_zip:", disabled=disabled):
        _export(run)


def import_archive() -> None:
    if st.button("Import", icon=":material/upload:"):
        _import()


def show_outcome() -> None:
    """What the last dialog did, said once."""
    if words := st.session_state.pop(_OUTCOME, None):
        notice(*words)


@st.dialog("Name this run")
def _rename(run: Run) -> None:
    with st.form("runs.rename", border=False):
        title = st.text_input("Name", run.title, max_chars=TITLE_LENGTH)
        if st.form_submit_button("Save", type="primary"):
            set_title(run, title)
            st.rerun()


@st.dialog("Delete this run?")
def _confirm_deletion(run: Run) -> None:
    label = run.label
    heading(label, run.data_name)
    aside("Its curves, verdict and models will be gone for good. Its data is kept.")
    with st.container(horizontal=True, horizontal_alignment="right"):
        if st.button("Keep it"):
            st.rerun()
        confirmed = st.button("Delete for good", type="primary")
    if confirmed:
        delete_record(run)
        st.session_state[_OUTCOME] = "Deleted.", label
        st.rerun()


@st.dialog("Export this run")
def _export(run: Run) -> None:
    aside(
        "One zip file, with the settings, curves, verdict, predictions and models.",
        "Those give away the names of your classes and columns, and each column's mean and scale.",
    )
    with_data = False
    if builtin_name(run):
        notice("No data needs to travel.", "Every copy of VaRDASS has this run's data.")
    elif is_stored(run.data_hash):
        size = sum(file.stat().st_size for file in dataset_folder(run.data_hash).iterdir())
        with_data = st.checkbox(f"Include my data ({max(size / 1e6, 0.1):,.1f} MB)")
        if with_data:
            notice("Every row travels.", "So do its label, id, metadata and image.")
        else:
            notice("No data row travels.", "Its reader sees all but the maps, and cannot retrain.")
    else:
        notice("No data row travels.", "This run's data is not stored here.")

    def archive() -> BytesIO:
        export_run(run, file := BytesIO(), with_data=with_data)
        return file

    st.download_button(
        "Download with data" if with_data else "Download",
        archive,
        f"{run.name}{'-with-data' * with_data}.zip",
        "application/zip",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )


@st.dialog("Import a run")
def _import() -> None:
    aside("It is checked before it is stored. It runs no code, and replaces none of your runs.")
    file = st.file_uploader("A zip file from Export", "zip", key="archive")
    if file is None:
        return
    try:
        with st.spinner("Checking the archive"):
            run = import_run(file)
    except InputError as error:
        refusal(error)
        return
    choose(run.name)
    lacking = "It came without its data, so it has no maps." * (dataset_of(run) is None)
    st.session_state[_OUTCOME] = "Imported.", f"{run.label}.", lacking
    st.rerun()
