"""Accuracy against λ, k or T, and each arm's value as chosen without target labels."""

import streamlit as st

from pages.widgets import jobs, recovery, run_view, sweep_view, workspace
from pages.widgets.device import device_button
from pages.widgets.run_form import arm_settings, run_settings
from pages.widgets.sweep_form import swept_setting, typed_values
from pages.widgets.text import lead, refusal
from vardass_engine.errors import InputError
from vardass_engine.runs.folder import stored_runs
from vardass_engine.studies.grid import checked_values, default_values
from vardass_engine.studies.record import Sweep, stored_sweeps
from vardass_engine.studies.starting import launch_sweep
from vardass_engine.training.config import configure

REFRESH_SECONDS = 0.8

space = workspace.current()
run_view.get_ready_to_train(space.dataset)

runs, sweeps = stored_runs(), {sweep.name: sweep for sweep in stored_sweeps(space.data_hash)}
live = jobs.followed(sweeps)
finding, corner = st.columns([4, 1]) if sweeps else (st.container(), st.empty())
toolbar = st.container(horizontal=True, vertical_alignment="bottom")
with toolbar:
    first = st.container(horizontal=True, width="content")
    with first:
        swept = swept_setting()
    on_this_data = [run for run in runs if run.data_hash == space.data_hash]
    settings, start = run_settings(space, on_this_data, omit=swept.name)
    with st.popover("Arms"):
        settings |= arm_settings()
    device_button()
with first:
    typed = typed_values(swept)
try:
    config = configure(**settings)
    values, valid = checked_values(swept, typed, config), True
except InputError as error:
    config = configure()
    values, valid = default_values(swept, config), False
    refusal(error)
if valid and st.session_state.get("sweep.start"):  # by key, as on the Train page
    jobs.start(lambda: launch_sweep(space.data_hash, swept.name, values, start, **settings))
own = {point.run for point in live.points()} if live else set()
run_view.offer_to_stop_others([run for run in runs if run not in own])
with toolbar:
    jobs.start_or_stop_button("Run sweep", "sweep.start", live, valid=valid, width=118)

sweep = live
if sweeps and not live:
    last = st.session_state.get("sweep")
    place = list(sweeps).index(last) if last in sweeps else 0
    sweep = sweeps[corner.selectbox("Showing", sweeps, place, lambda name: sweeps[name].label)]
if sweep is None:
    with finding:
        lead(
            f"Which {swept.symbol} suits each arm on {space.dataset.name}?",
            f"One click trains {len(config.arms)} arms over {config.seeds} seeds at each of",
            f"{len(values)} values, and chooses one for each arm without target labels.",
        )
    sweep_view.show_charts(None, swept, values, config, space.dataset)
else:
    results = sweep_view.results_of(sweep)
    if live:
        with corner:
            st.fragment(sweep_view.show_progress, run_every=REFRESH_SECONDS)(results)
    with finding:
        sweep_view.state_the_finding(results)
    sweep_view.show_charts(results, sweep.swept, sweep.values, sweep.config, space.dataset)
    sweep_view.show_choices(results)
recovery.show_damaged(Sweep)
