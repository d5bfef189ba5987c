import re

import numpy as np
import pandas as pd
import pytest
from driver import PATIENCE
from playwright.sync_api import expect


@pytest.fixture
def strata(app):
    app.open("strata")
    return app


def changed(before, after):
    return (before != after).any(axis=2).mean() > 0.002


def test_a_point_shows_its_tooltip_neighbours_and_stratum(strata):
    whole, place = strata.picture(), strata.a_point()
    strata.page.mouse.move(*place)
    tooltip = strata.page.locator("#vg-tooltip-element")
    expect(tooltip.locator("img")).to_have_js_property("naturalWidth", 96)
    about = dict(re.findall(r"(\w+)\s+(\S+)", tooltip.inner_text()))
    strata.page.mouse.click(*place)
    expect(strata.details).to_contain_text(f"row {about['id']}, label {about['label']}")
    expect(strata.details).to_contain_text(f"Stratum {about['stratum']}:")
    for part in ("Nearest in the source", "Nearest in the target", "Most typical", "Most unusual"):
        expect(strata.details).to_contain_text(part)
    assert changed(whole, strata.picture())
    assert set(pd.read_csv(strata.download("Export"))["stratum"]) == {about["stratum"]}
    strata.click("Clear")
    strata.sees("Look closer")
    strata.page.mouse.click(*place)
    expect(strata.details).to_contain_text(f"row {about['id']},")


def test_a_click_in_the_table_lights_that_stratum(strata):
    whole = strata.picture()
    box = strata.page.get_by_test_id("stDataFrame").bounding_box()
    strata.page.mouse.click(box["x"] + 30, box["y"] + 35 + 28 * 2.5, delay=50)
    expect(strata.details).to_contain_text(re.compile(r"Stratum S3: \d+ source rows"))
    expect(strata.details).to_contain_text(
        re.compile(r"Weight [\d.]+%, and [\d.]+% of the variance")
    )
    assert changed(whole, strata.picture())


def test_brushed_halves_add_up_to_every_row(strata):
    exported = []
    for start, end in (((0.015, 0.07), (0.5, 1.02)), ((0.98, 0.07), (0.5, 1.02))):
        strata.drag(start, end)
        expect(strata.details).to_contain_text("drawn in the region")
        exported.append(pd.read_csv(strata.download("Export")))
    assert min(map(len, exported)) > 500
    assert len(pd.concat(exported).drop_duplicates()) == pytest.approx(6797, abs=30)


def test_search_finds_a_label_or_an_id(strata):
    strata.type("Search", "7")
    expect(strata.details).to_contain_text("679 rows found")
    assert set(pd.read_csv(strata.download("Export"))["label"]) == {7}
    strata.type("Search", "4321")
    expect(strata.details).to_contain_text("Source row 4321")
    strata.type("Search", "zebra")
    expect(strata.details).to_contain_text("0 rows found")


def test_zooming_redraws_the_map_without_selecting(strata):
    whole = strata.picture()
    strata.canvas().hover()
    strata.page.keyboard.down("Control")
    strata.page.mouse.wheel(0, -600)
    strata.page.keyboard.up("Control")
    assert changed(whole, strata.picture())
    strata.sees("Look closer")


def test_metadata_reaches_tooltips_and_each_colouring_draws_a_different_map(app, two_files):
    app.open()
    app.load(*two_files)
    app.go("Strata")
    app.click("Map")
    app.choose("PCA")
    app.dismiss()
    app.page.mouse.move(*app.a_point())
    expect(app.page.locator("#vg-tooltip-element")).to_contain_text(re.compile("site: (nor|sou)th"))
    app.select("Features", "Briefly trained")
    before = app.picture()
    for colouring in ("class", "domain", "weight", "prediction error", "site"):
        app.select("Colour by", colouring)
        assert changed(before, before := app.picture()), colouring


def test_drawing_minibatches_builds_up_the_histograms(strata):
    strata.choose("Draw a minibatch")
    strata.sees("Missed 0 of 32 strata")
    strata.sees(re.compile(r"Missed [1-9]\d* of 32 strata"))
    first = strata.picture()
    strata.click("Draw again")
    strata.sees("Errors after 2 draws")
    assert changed(first, strata.picture())
    strata.click("Draw 50")
    averages = strata.page.get_by_text("On average").inner_text()
    uniform, stratified = map(float, re.findall(r"\d+\.\d+", averages))
    assert stratified < uniform
    strata.click("Reset")
    strata.sees("Errors after 1 draw")


def test_settings_change_the_strata_and_compare_on_the_same_map(strata):
    strata.type("Batch size k", 40)
    expect(strata.lead).to_contain_text("each of 40 strata")
    strata.select("Discrepancy", "MMD")
    strata.click("Loss and method")
    strata.select("Strata method", re.compile("^kmeans$"))
    strata.dismiss()
    strata.choose("Compare settings")
    strata.type("Batch size k", 8, nth=1)
    strata.sees("k = 40, MMD, Gaussian kernel, kmeans strata")
    strata.sees("k = 8, CORAL, refined strata")
    strata.sees("UMAP map")
    assert changed(strata.picture(0), strata.picture(1))


def test_umap_settings_fit_a_new_map(app, two_files):
    app.open()
    app.load(*two_files)
    app.go("Strata")
    app.sees("UMAP map", PATIENCE)
    before = app.picture()
    app.click("Map")
    app.type("Neighbours", 4)
    app.type("Min distance", 0.8)
    app.select("Metric", "cosine")
    app.dismiss()
    app.sees("UMAP map", PATIENCE)
    assert changed(before, app.picture())


def test_scrubbing_moves_through_an_arms_checkpoints(app, two_files):
    app.open()
    app.load(*two_files)
    app.go("Train")
    app.train(steps=64)
    app.sees("95% interval")
    app.click("See features")
    app.select("Arm", "uniform")
    app.sees("the uniform arm's features at step 64")
    app.sees("UMAP map", PATIENCE)
    last = app.picture()
    app.page.get_by_role("slider", name="Training step").press("ArrowLeft")
    app.sees("the uniform arm's features at step 48")
    app.settle()
    app.sees("UMAP map", PATIENCE)
    assert changed(last, app.picture())


def test_a_large_set_says_how_much_is_drawn(app, tmp_path):
    np.save(tmp_path / "big.npy", np.random.default_rng(0).normal(size=(12_000, 2)))
    app.open()
    app.load(tmp_path / "big.npy")
    app.go("Strata")
    app.sees("showing 7,000 of 12,000 rows")
    assert len(pd.read_csv(app.download("Export 12,000 rows"))) == 12_000
