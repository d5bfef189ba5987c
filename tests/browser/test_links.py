import shutil
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from driver import serving
from playwright.sync_api import expect

import vardass_engine as ve


def linked(app):
    return dict(parse_qsl(urlsplit(app.page.url).query))


def field(app, label):
    return app.page.locator(f'input[aria-label="{label}"]:visible')


def test_an_old_link_to_the_first_page_keeps_its_data(app):
    app.open("?data=uci-mfeat&standardise=none")
    app.sees("The other pages show your data, UCI digits → mfeat")
    app.go("Data")
    app.sees("Target: mfeat")
    expect(field(app, "Standardise")).to_have_value("none")


def test_settings_travel_in_the_link_to_another_visitor_and_page(app, visit, server):
    app.open("train?data=moons_30_0.5_0.12")
    app.select("Discrepancy", "MMD")
    app.type("Weight λ", 0.125)
    app.type("Batch size k", 7)
    app.click("doubled-batch")
    assert linked(app) == {
        "data": "moons_30_0.5_0.12",
        "discrepancy": "mmd",
        "lambda": "0.125",
        "batch_size": "7",
        "controls": "doubled-batch",
    }
    other = visit(server)
    other.open(f"strata?{urlencode(linked(app))}&kernel=laplacian")
    expect(other.lead).to_contain_text("each of 7 strata")
    other.sees("MMD, Laplacian kernel")
    other.go("Train")
    expect(field(other, "Weight λ")).to_have_value("0.125")
    expect(other.button("doubled-batch")).to_have_attribute("aria-pressed", "true")


def test_each_bad_value_is_named_and_the_good_ones_are_kept(app):
    bad = {
        "data": "a" * 300,
        "model": "gone",
        "steps": "1e3",
        "seeds": "9" * 30,
        "lambda": "nan",
        "samplers": "",
        "network": "backbone",
        "features": "![x](pic.png)",
        "step": "3",
        "neighbours": "201",
        "start": "../elsewhere",
        "colour": "site",
    }
    app.open(f"train?{urlencode(bad)}&batch_size=9")
    for name in bad:
        expect(app.page.get_by_role("alert")).to_contain_text(f"value for {name} was ignored")
    assert linked(app) == {"batch_size": "9"}
    expect(field(app, "Batch size k")).to_have_value("9")


@pytest.fixture
def two_runs(clusters):
    return [ve.compare(clusters, steps=steps, seeds=1) for steps in (8, 12)]


def test_a_link_names_only_stored_runs_and_brings_their_data(visit, home, two_runs):
    older, newer = two_runs
    shutil.copytree(older.folder, home / "elsewhere")
    with serving(home) as address:
        app = visit(address)
        app.open(f"train?run={older.name}")
        expect(field(app, "Showing")).to_have_value(older.label)
        assert linked(app) == {"data": older.data_hash, "run": older.name}
        for outside in ("../elsewhere", home / "elsewhere"):
            app.open(f"train?data={older.data_hash}&run={outside}")
            expect(app.page.get_by_role("alert")).to_contain_text("No run named")
            assert linked(app)["run"] == newer.name
        checkpoint = f"features={older.name}&arm=uniform&step=4&projection=PCA"
        app.open(f"strata?data={older.data_hash}&{checkpoint}")
        app.sees("the uniform arm's features at step 4")
        app.select("Colour by", "domain")
        app.go("Train")
        app.click("More")
        app.select("Start from", older.label)
        assert linked(app).items() >= {"colour": "domain", "start": older.name}.items()
        app.page.reload()
        app.click("More")
        expect(field(app, "Start from")).to_have_value(f"{older.label}, stratified arm")
        app.dismiss()
        app.go("Strata")
        expect(field(app, "Colour by")).to_have_value("domain")

        for file in (home / "datasets" / older.data_hash).glob("*.json"):
            file.unlink()
        app.go("Data")
        app.sees("Load its files again")
        app.sees("Target: UCI digits")


def test_a_sweeps_values_and_the_labs_samplers_travel_too(app, visit, server):
    app.open("sweep?data=moons_30_0.5_0.12&diagnosed=kmeans%2B%2B")
    app.choose("k")
    app.type("Values of k", "4, 8")
    assert linked(app).items() >= {"over": "batch_size", "values": "4, 8"}.items()
    other = visit(server)
    other.open(f"sweep?{urlencode(linked(app))}")
    expect(field(other, "Values of k")).to_have_value("4, 8")
    other.go("Variance")
    other.sees("kmeans++: our reading of")


def test_the_recorded_runs_features_can_be_explored(app):
    app.open("strata?features=recorded&projection=PCA")
    app.sees("the stratified arm's features at step")
