"""Degenerate and damaged data on the pages."""

import re

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

import vardass_engine as ve
from pages.widgets.workspace import Workspace
from tests.degenerate.cases import CASES, dataset
from vardass_engine.data.store import dataset_folder, save_dataset
from vardass_engine.runs.queueing import trainer_process

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def show(page, **state):
    """What the page says."""
    script = f"import runpy; runpy.run_module('pages.{page}')"
    app = AppTest.from_string(script, default_timeout=60)
    for key, value in state.items():
        app.session_state[key] = value
    app.run()
    assert not app.exception, app.exception[0].message + "".join(app.exception[0].stack_trace[-4:])
    html = " ".join(element.proto.body for element in app.get("html"))
    text = re.sub(r"<[^>]*>", "", html) + "".join(table.value.to_string() for table in app.table)
    assert not re.search(r"\b(nan|inf)\b", text, re.IGNORECASE)
    return text


@pytest.fixture(autouse=True)
def without_navigation_or_workers(monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda *page, **looks: None)
    monkeypatch.setattr(trainer_process, "warm", lambda: None)


@pytest.mark.parametrize("case", CASES)
def test_every_page_states_a_finding(case):
    data, k = dataset(case), CASES[case][2]
    state = {"workspace": Workspace(save_dataset(data)), "batch_size": k, "projection": "PCA"}
    assert f"{len(data.source):,} rows" in show("data", **state)
    assert f"showing all {len(data.source) + len(data.target)} rows" in show("strata", **state)
    assert re.search("Missed|already exact", show("strata", **state, view="Draw a minibatch"))
    assert f"batch of {k}" in show("variance", **state)
    run = ve.compare(data, batch_size=k, steps=3, seeds=2, holdout=0)
    assert run.verdict.headline in show("train", **state, run=run.name)


def test_damaged_built_in_data_is_written_anew_and_other_data_is_refused():
    st.cache_resource.clear()
    keys = [save_dataset(data) for data in (ve.digits(), dataset("three rows"))]
    for key in keys:
        (dataset_folder(key) / "source.features.npy").write_bytes(b"")
    assert "5,000 rows" in show("data", workspace=Workspace())
    with pytest.raises(AssertionError, match="Load its files again"):  # the app shows the message
        show("variance", workspace=Workspace(keys[1]))
