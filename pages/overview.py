"""What is this, and does it work? It paints without torch, pandas or altair."""

import streamlit as st

from pages.widgets import jobs, overview_story, warmup, workspace
from pages.widgets.text import aside
from vardass_engine.data.builtin import DEMO
from vardass_engine.runs.folder import Run, stored_runs
from vardass_engine.runs.recorded import recorded_run
from vardass_engine.runs.starting import launch
from vardass_engine.training.config import configure

REFRESH_SECONDS = 0.5


def show(run: Run, was_live: bool) -> None:
    status = run.status()
    if was_live and not status.is_live:
        st.rerun()  # which ends the refreshing
    overview_story.tell(run, status)
    with st.container(key="overview-foot"):
        overview_story.show_numbers(run)
        with st.container(key="overview-action", gap="xsmall"):
            if status.is_live:
                jobs.stop_button(run, width="stretch")
            elif st.button(
                "Run it live", icon=":material/play_arrow:", type="primary", width="stretch"
            ):
                jobs.start(lambda: launch(workspace.Workspace().data_hash))
            aside(overview_story.provenance(run, status))


# The visitor's run takes the recording's place only if it repeats the same experiment.
run = recorded_run()
if name := st.session_state.get("run"):
    own = (other for other in stored_runs(run.data_hash) if other.config == configure())
    run = next((other for other in own if other.name == name), run)

with st.container(key="overview"):
    live = run.status().is_live
    (st.fragment(show, run_every=REFRESH_SECONDS) if live else show)(run, live)
if (space := workspace.current()).data != DEMO:
    with st.container(horizontal=True, vertical_alignment="center"):
        aside(f"This is the demo. The other pages show your data, {space.dataset.name}.")
        st.page_link("pages/data.py", label="Go to the data", icon=":material/database:")
warmup.start_trainer_in_background()
