"""Starting and stopping work from a page, and its place in the queue. It needs no pandas."""

import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import streamlit as st

from pages.widgets.text import refusal
from vardass_engine.errors import InputError
from vardass_engine.runs.folder import Run
from vardass_engine.runs.queueing import place_in_queue
from vardass_engine.runs.record import Record

DOUBLE_CLICK_SECONDS = 0.6

_Work = TypeVar("_Work", bound=Record)


def start(launch: Callable[[], Record]) -> None:
    """Make the work this tab's own and redraw the page, or say why it was refused."""
    if _is_second_click():
        return
    try:
        record = launch()
    except InputError as error:
        refusal(error)
        return
    st.session_state.update({record.KIND: record.name, "jobs.own": record.name})
    st.session_state["jobs.clicked"] = time.monotonic()
    st.rerun()


def stop_button(record: Record, **options: Any) -> None:
    def stop() -> None:
        if not _is_second_click():
            record.stop()
            st.session_state["jobs.clicked"] = time.monotonic()

    st.button("Stop", icon=":material/stop:", on_click=stop, **options)


def start_or_stop_button(
    label: str, key: str, live: Record | None, *, valid: bool, width: int
) -> None:
    if live:
        stop_button(live, width=width)
    else:
        icon = ":material/play_arrow:"
        st.button(label, key, type="primary", icon=icon, width=width, disabled=not valid)


def followed(records: Mapping[str, _Work]) -> _Work | None:
    """The live one to show. A tab that has started its own never takes up another tab's."""
    own = records.get(st.session_state.get("jobs.own", ""))
    return next((record for record in ([own] if own else records.values()) if record.is_live), None)


def waiting_words(run: Run) -> str:
    if ahead := place_in_queue(run):
        return f"In the queue, behind {ahead} other job{'s' * (ahead > 1)}"
    return "Waiting for the worker"


def _is_second_click() -> bool:
    """Stop takes the place of the button that starts, so a double click would hit both."""
    return time.monotonic() - st.session_state.get("jobs.clicked", 0) < DOUBLE_CLICK_SECONDS
