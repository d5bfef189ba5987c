"""Resuming what was cut short, and clearing away what is damaged."""

import streamlit as st

from pages.widgets import jobs
from pages.widgets.text import notice
from vardass_engine.runs.folder import Run
from vardass_engine.runs.keeping import delete_record, is_ours
from vardass_engine.runs.record import Record
from vardass_engine.studies.record import Sweep
from vardass_engine.studies.resuming import relaunch


def offer_to_resume(record: Run | Sweep) -> None:
    """Call it in a horizontal container."""
    if record.is_live or record.is_finished or not is_ours(record):
        return
    why = "Train what is left. The result is the same as if it had never stopped."
    if isinstance(record, Run) and not record.resume_file.exists():
        why = "It has no saved place, so it starts again. That replaces its curves and models."
    if st.button("Resume", f"resume.{record.name}", why, icon=":material/resume:"):
        jobs.start(lambda: relaunch(record))


def show_damaged(kind: type[Record]) -> None:
    for record, cause in kind.damaged().items():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            notice("", cause, f"Other {kind.KIND}s are not affected.")
            with st.popover("Delete it", icon=":material/delete:", disabled=not is_ours(record)):
                key = f"damaged.{record.name}"
                if st.button("Delete all its files for good", key, type="primary"):
                    delete_record(record)
                    st.rerun()
