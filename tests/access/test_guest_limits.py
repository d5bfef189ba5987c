import os
import time

import numpy as np
import pytest
from PIL import Image
from streamlit.testing.v1 import AppTest

import vardass_engine as ve
from vardass_engine import guests, paths
from vardass_engine.data.images.options import ImageOptions
from vardass_engine.data.store import save_dataset
from vardass_engine.errors import InputError
from vardass_engine.models.encoders import backbone
from vardass_engine.runs import turn
from vardass_engine.runs.folder import Run
from vardass_engine.runs.starting import create


@pytest.fixture
def as_guest(monkeypatch):
    """On every thread, since AppTest runs a script on its own."""
    monkeypatch.setattr(paths, "_find_scope", lambda: "guest-ada")


def test_each_guest_and_all_together_have_a_quota(monkeypatch, clusters):
    monkeypatch.setenv("VARDASS_GUEST_GB", "0.000001")
    save_dataset(clusters)  # the owner has none
    with paths.within("guest-ada"), pytest.raises(InputError, match="A guest can store"):
        save_dataset(clusters)
    for number in range(guests.SHARES + 1):
        with paths.within(f"guest-{number}"):
            guests.require_room()
            (paths.home() / "file").write_bytes(bytes(950))
    with paths.within("guest-late"), pytest.raises(InputError, match="no room left for guests"):
        guests.require_room()


def test_a_guests_folder_goes_a_week_after_their_last_visit(home):
    absent, back, not_ours = "guest-" + "a" * 32, "guest-" + "b" * 32, "guest-lectures"
    for name in (absent, back, not_ours):
        with paths.within(name):
            os.utime(paths.home(), (0, time.time() - (guests.KEPT_DAYS + 1) * 24 * 3600))
    with paths.within(back):
        guests.note_visit()
    guests.forget_absent()
    guests.forget()
    assert {folder.name for folder in (home / "guests").iterdir()} == {back, not_ours}


def test_a_guest_gets_neither_any_backbone_nor_endless_training(as_guest):
    with pytest.raises(InputError, match="Guests can use only these backbones"):
        backbone("test_resnet", 32, pretrained=False)
    with pytest.raises(InputError, match="can take 30 minutes"):
        guests.require_allowance(60 * guests.RUN_MINUTES + 1)


@pytest.mark.parametrize("entry", ["{home}/photos/{row}.png", "../../../photos/{row}.png"])
def test_a_guests_manifest_cannot_name_the_owners_images(home, entry):
    (home / "photos").mkdir()
    for row in range(4):
        Image.fromarray(np.full((4, 4), row, np.uint8)).save(home / "photos" / f"{row}.png")
    with paths.within("guest-ada"):
        manifest = paths.home("scratch") / "manifest.csv"
    rows = [f"{entry.format(home=home, row=row)},{row % 2}" for row in range(4)]
    manifest.write_text("\n".join(["path,label", *rows]))
    pixels = ImageOptions(backbone="pixels")
    assert len(ve.load_dataset(manifest, images=pixels).source) == 4
    with paths.within("guest-ada"), pytest.raises(InputError):
        ve.load_dataset(manifest, images=pixels)


def test_a_guest_cannot_open_a_run_by_its_path(clusters):
    run = ve.compare(clusters, steps=2, seeds=1)
    for name in (run.name, run.folder, f"../../../runs/{run.name}"):
        with paths.within("guest-ada"), pytest.raises(InputError, match="There is no run"):
            Run.open(name)


def failing_page():
    from pages.widgets.text import show_refusal
    from vardass_engine.errors import InputError
    from vardass_engine.paths import APP_ROOT, home

    file = home("scratch", "tmp1") / "my data.csv"
    assert show_refusal(InputError(f"Cannot read {file} with '{APP_ROOT / 'pages' / 'x.py'}'."))
    assert show_refusal(KeyError(file))


def test_errors_show_a_guest_no_path_and_no_traceback(as_guest):
    page = AppTest.from_function(failing_page, default_timeout=60).run()
    refused, failed = (element.proto.body for element in page.get("html"))
    assert not page.exception
    assert ">Cannot read my data.csv with &#x27;x.py&#x27;.<" in refused
    assert "Something went wrong" in failed
    assert "data.csv" not in failed


def upload_page():
    import streamlit as st

    from pages.widgets.uploads import upload

    st.session_state["kept"] = upload("Source", "source")


def test_an_upload_stays_in_its_folder_and_within_the_quota(as_guest, monkeypatch):
    monkeypatch.setenv("VARDASS_GUEST_GB", "0.000001")
    page = AppTest.from_function(upload_page, default_timeout=60).run()
    names = ["../../a.csv", "a.csv", "C:..\\b.csv", ".."]
    page.file_uploader[0].set_value([(name, b"1,2", "text/csv") for name in names]).run()
    kept = page.session_state["kept"]
    third = "C_.._b.csv" if os.name == "nt" else names[2]
    assert [file.name for file in kept] == ["a.csv", "a.csv", third, "upload"]
    assert all(file.resolve().is_relative_to(kept[0].parent) for file in kept)
    page.file_uploader[0].set_value([("large.csv", bytes(2000), "text/csv")]).run()
    assert page.session_state["kept"] == []
    assert "A guest can store" in page.get("html")[0].proto.body


def test_a_run_is_not_ended_for_the_size_of_its_place_to_resume_from(clusters, monkeypatch):
    """With a backbone, that file alone is larger than a guest's room."""
    monkeypatch.setenv("VARDASS_GUEST_GB", "0.003")
    monkeypatch.setattr(turn, "ALLOWANCE_SECONDS", 0)
    monkeypatch.setattr("vardass_engine.runs.execution.STATUS_SECONDS", 0)
    with paths.within("guest-ada"):
        run = create(save_dataset(clusters), {"steps": 2, "seeds": 1}, None)
        run.resume_file.write_bytes(bytes(4 * 10**6))
        with run.claimed():
            turn.take_turn(str(run.folder))
        assert run.is_finished
