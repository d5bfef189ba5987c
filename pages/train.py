"""Live variance and target accuracy, sampler against sampler."""

import streamlit as st

from pages.widgets import jobs, recovery, run_view, workspace
from pages.widgets.device import device_button
from pages.widgets.run_form import arm_settings, run_settings
from pages.widgets.script import script_button
from pages.widgets.text import lead, refusal
from vardass_engine.errors import InputError
from vardass_engine.runs.folder import Run, stored_runs
from vardass_engine.runs.starting import launch
from vardass_engine.training.config import configure

REFRESH_SECONDS = 0.8

space = workspace.current()
run_view.get_ready_to_train(space.dataset)

stored = stored_runs()
runs = {run.name: run for run in stored if run.data_hash == space.data_hash}
live = jobs.followed(runs)
finding = st.container(horizontal=True, vertical_alignment="center", wrap=False)
toolbar = st.container(horizontal=True, vertical_alignment="bottom")
with toolbar:
    settings, start = run_settings(space, list(runs.values()))
with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
    settings |= arm_settings()
    st.space("stretch")
    device_button()
try:
    config, valid = configure(**settings), True
except InputError as error:
    config, valid = configure(), False
    refusal(error)
# Asked by key, since another tab's run may have replaced the button since it was drawn.
if valid and st.session_state.get("train.start"):
    jobs.start(lambda: launch(space.data_hash, start, **settings))
run_view.offer_to_stop_others([other for other in stored if other != live])
with toolbar:
    if valid:
        script_button(space, config)
    jobs.start_or_stop_button("Run comparison", "train.start", live, valid=valid, width=165)
    run = live
    if live:
        with st.container():
            run_view.follow_progress(live, REFRESH_SECONDS)
    elif runs:
        shared = st.session_state.get("run")
        st.session_state["showing"] = shared if shared in runs else next(iter(runs))
        name = st.selectbox(
            "Showing",
            runs,
            format_func=lambda name: runs[name].label,
            key="showing",
            on_change=lambda: st.session_state.update(run=st.session_state["showing"]),
        )
        run = runs[name]
if run:
    st.session_state["run"] = run.name

with finding:
    if run:
        run_view.state_the_finding(run, run.status())
        recovery.offer_to_resume(run)
    else:
        lead(
            f"Does stratified sampling help on {space.dataset.name}?",
            f"One click trains {len(config.arms)} arms over {config.seeds} seeds:",
            "source-only, which does not adapt, and one for each way of drawing batches.",
        )
if live:
    st.fragment(run_view.show_curves, run_every=REFRESH_SECONDS)(live, live.config, space.dataset)
else:
    run_view.show_curves(run, run.config if run else config, space.dataset)
    if run and run.verdict:
        run_view.show_results(run)
recovery.show_damaged(Run)
