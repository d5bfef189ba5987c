"""What did I run, how do runs compare, and how do I take the result away?"""

import streamlit as st

from pages.widgets import jobs, recovery, run_view, runs_actions, runs_list, runs_views
from pages.widgets.exports import report_download
from pages.widgets.replay import show_replay
from pages.widgets.runs_comparison import compare_runs
from vardass_engine.runs.folder import Run
from vardass_engine.runs.recorded import RECORDED

ALL, COMPARE = "All runs", "Compare"
OF_ONE_RUN = {
    "Curves": runs_views.show_curves,
    "Classes": runs_views.show_classes,
    "Replay": show_replay,
    "Details": runs_views.show_details,
}

runs = runs_list.listed_runs()
finding = st.container(gap="xsmall")
with st.container(horizontal=True, vertical_alignment="center"):
    run = runs_list.choose_run(runs)
    live = run.is_live
    runs_actions.rename(run)
    runs_actions.delete(run, live)
    runs_actions.import_archive()
    runs_actions.export_archive(run, disabled=live or run.name == RECORDED)
    report_download(run, disabled=live)

with finding:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        runs_views.state_the_finding(run)
        recovery.offer_to_resume(run)
    if live:
        with st.container(horizontal=True, vertical_alignment="center"):
            run_view.follow_progress(run, runs_views.REFRESH_SECONDS)
            jobs.stop_button(run)
runs_actions.show_outcome()
recovery.show_damaged(Run)

views = [ALL, *OF_ONE_RUN, COMPARE]
for view, tab in zip(views, st.tabs(views, key=runs_list.TAB, on_change="rerun"), strict=True):
    if not tab.open:
        continue
    with tab:
        if view == ALL:
            runs_list.show_list(runs, run)
        elif view == COMPARE:
            compare_runs(list(runs.values()), run)
        else:
            OF_ONE_RUN[view](run)
