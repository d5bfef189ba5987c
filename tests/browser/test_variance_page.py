import re

import numpy as np
from playwright.sync_api import expect


def equivalent_size(app):
    return int(re.search(r"uniform batch of (\d+)", app.lead.inner_text())[1])


def test_brief_training_adds_gradients_and_staleness_and_shows_a_larger_gain(app):
    app.open("variance")
    on_inputs = equivalent_size(app)
    app.sees("RMSE")
    app.click("Diagnose on briefly trained features")
    app.sees("The relative error of the discrepancy's gradient")
    expect(app.page.get_by_test_id("stVegaLiteChart")).to_have_count(4)
    assert equivalent_size(app) > on_inputs > 16


def test_the_user_picks_their_own_loss(app, two_files):
    app.open()
    app.load(*two_files)
    app.go("Variance")
    app.type("Batch size k", 10)
    expect(app.lead).to_contain_text("A stratified batch of 10")
    app.select("Discrepancy", "MMD")
    app.click("Loss and method")
    app.select("Kernel", "Laplacian")
    app.type("Bandwidth", 2)
    app.sees("MMD, Laplacian kernel, σ = 2")
    for preset in ("DomainBed", "skada"):
        app.select("Preset", preset)
        app.sees(f"MMD, {preset} preset")


def test_structureless_data_is_told_that_stratifying_will_not_help(app, tmp_path):
    for seed, name in enumerate(("a.npy", "b.npy")):
        np.save(tmp_path / name, np.random.default_rng(seed).normal(size=(600, 300)))
    app.open()
    app.load(tmp_path / "a.npy", tmp_path / "b.npy")
    app.go("Variance")
    app.sees("Stratifying will not help here")
