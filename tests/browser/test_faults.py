"""What the pages do about double clicks, other tabs, kills, damage and divergence."""

import re

import pytest
from driver import PATIENCE, serving
from playwright.sync_api import expect

import vardass_engine as ve
from vardass_engine.runs.folder import Run, Status, stored_runs
from vardass_engine.runs.recorded import recorded_run
from vardass_engine.studies.record import Sweep

QUICK = {"steps": 6, "seeds": 2}
UNDER_WAY = re.compile(r"Step [\d,]+ of 900,000 on the [CG]PU")


@pytest.fixture(scope="module")
def own_server(browser, tmp_path_factory):
    """Not the other tests', since these leave damaged runs about."""
    folder = tmp_path_factory.mktemp("server")
    with serving(folder) as address:
        yield folder, address


@pytest.fixture
def app(visit, own_server, monkeypatch):
    monkeypatch.setenv("VARDASS_HOME", str(own_server[0]))
    return visit(own_server[1])


def test_the_device_menu_opens_at_the_first_click_on_a_cold_server(app):
    app.open("train")
    app.page.wait_for_timeout(3000)  # the devices become known, which renames the button
    app.click("(Device|CPU|GPU)")
    app.sees("Automatic: the")


def test_two_tabs_and_a_double_click_give_each_tab_one_run_of_its_own(app, visit):
    other = visit(app.address)
    app.open("train?steps=900000&seeds=1")
    other.open("train?steps=6&seeds=1")
    app.button("Run comparison").dblclick(delay=100)
    app.sees(UNDER_WAY, PATIENCE)
    other.button("Run comparison").click()
    other.sees("In the queue, behind 1 other job")
    expect(other.lead).to_contain_text("Waiting to train")
    other.page.wait_for_timeout(600)
    other.click("Stop")
    expect(other.lead).to_contain_text("The run was cancelled before its first step")
    other.click("Resume")
    app.sees(UNDER_WAY)
    app.click("Stop")
    expect(other.lead).to_contain_text("it needs at least 5 seeds")
    expect(app.lead).to_contain_text("the run was stopped")
    assert [run.config.steps for run in stored_runs()[:3]] == [6, 900_000]


def test_an_interrupted_sweep_and_run_are_resumed(app, clusters):
    sweep = ve.sweep(clusters, values=[0, 1], **QUICK)
    for point, path in zip(sweep.points(), ("runs", "sweep"), strict=True):
        point.run.set_status(Status("running", 3))
        app.open(f"{path}?run={point.run.name}")
        app.sees("The run was interrupted at")
        app.click("Resume")
        expect(app.lead).to_contain_text(re.compile("No verdict|Choosing"), timeout=PATIENCE)
        assert point.run.is_finished


def test_the_device_is_shown_and_chosen(app, clusters):
    app.open(f"train?run={ve.compare(clusters, device='cpu', **QUICK).name}&steps=5&seeds=1")
    app.sees("Trained on the CPU.")
    app.click("(Device|CPU|GPU)")
    app.page.get_by_role("radiogroup", name="Train on").get_by_text("CPU", exact=True).click()
    app.dismiss()
    app.train()
    expect(app.page.get_by_text("Lines are means")).to_have_count(0)
    assert (stored_runs()[0].config.device, stored_runs()[0].config.steps) == ("cpu", 5)


def test_a_diverged_arm_is_shown_in_every_view(app):
    sweep = ve.sweep(ve.shifted_moons(rotation=11), values=[1, 1e39], **QUICK)
    link, words = f"?run={sweep.points()[1].run.name}", "Most likely lambda is too large"
    for path in ("train", "sweep", "runs"):
        app.open(path + link)
        app.sees(words)
    for tab, shown in {
        "Curves": "diverged before there was a curve",
        "Classes": "Left out, having diverged",
        "Replay": "curves end where it diverged",
        "Details": "The command that reproduces it",
        "Compare": "What differs",
    }.items():
        app.page.get_by_role("tab", name=tab).click()
        app.sees(shown)
        app.settle()
        expect(app.page.locator(".notice.error")).to_have_count(0)


def test_damage_takes_no_page_down_and_can_be_deleted(app):
    config, data = ve.compare(**QUICK).config, recorded_run().data_hash
    sweep = ve.sweep(values=[1, 2], **QUICK)
    runs = [*(point.run for point in sweep.points()), Run.create(data, "Digits", config)]
    runs[0].model_file().write_bytes(b"")
    for file in (runs[1].folder / "result.json", runs[2].description_file, sweep.description_file):
        file.write_text("{")
    for path in ("", "strata", f"train?run={runs[1].name}"):
        app.open(path)
    expect(app.page.get_by_role("alert").first).to_contain_text("is damaged")
    app.sees(f"Run {runs[1].name} is damaged: its result.json cannot be read.")
    for path, kind, count in (("sweep", Sweep, 1), ("runs", Run, 3)):
        app.open(path)
        expect(app.page.get_by_text("is damaged")).to_have_count(count)
        app.click("Delete it")
        app.click("Delete all its files")
        assert len(kind.damaged()) == count - 1
