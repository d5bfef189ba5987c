"""The mark in the header that tells a guest what they are, and how the owner gets in."""

import streamlit as st

from pages.widgets.text import aside, heading, refusal
from vardass_engine import guests
from vardass_engine.paths import is_owner
from vardass_engine.runs.folder import stored_runs
from vardass_engine.studies.record import Sweep


def guest_button() -> None:
    """style.css lifts it into the header."""
    if is_owner():
        return
    guests.note_visit()
    if st.session_state.pop("guest.forgotten", False):
        st.toast("Your data has been deleted.")
    with st.popover("Guest", icon=":material/person:", key="guest"), st.container(width=380):
        heading(
            "You are a guest on this server.",
            "Your uploads and runs belong to this browser, and other guests cannot see them.",
            f"You can store {guests.room() / 10**9:g} GB, on the owner's disk.",
            f"It is deleted {guests.KEPT_DAYS} days after your last visit.",
        )
        heading(
            "Is it your server?",
            "To see your runs and use local paths, open the address that the app printed in the",
            "terminal when it started. It ends in ?token=…",
        )
        with st.expander("Delete my data"):
            aside("Your uploads, models, runs and sweeps go for good.")
            if st.button("Delete everything", icon=":material/delete:"):
                _forget()


def _forget() -> None:
    if any(work.is_live for work in (*stored_runs(), *Sweep.stored())):
        refusal("A run or sweep is still under way. Stop it first.")
        return
    st.session_state.clear()
    guests.forget()
    st.query_params.clear()
    st.session_state["guest.forgotten"] = True
    st.rerun()
