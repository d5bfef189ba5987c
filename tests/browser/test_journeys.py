"""From a user's files to a verdict, and back in with the model."""

import re
import zipfile
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from driver import PATIENCE, serving
from PIL import Image
from playwright.sync_api import expect

VERDICT = re.compile(r"95% interval")


@pytest.mark.parametrize(
    ("path", "finding"),
    [
        ("data", "ready to explore"),
        ("strata", "One row from each of 16 strata"),
        ("variance", "as precise as a uniform batch"),
        ("train", "Does stratified sampling help"),
    ],
)
def test_a_deep_link_opens_on_a_cold_server(visit, home, path, finding):
    with serving(home) as address:
        app = visit(address)
        app.open(path)
        expect(app.lead).to_contain_text(finding)
        expect(
            app.page.get_by_test_id("stTopNavLink").filter(has_text="Train").last
        ).to_be_visible()
        expect(app.canvas()).to_be_visible()
        if path == "strata":
            app.sees("UMAP map, showing all 6,797 rows")
            assert list(home.glob("cache/maps/*")) == []


def test_two_files_become_a_map_and_a_verdict(app, two_files):
    app.open()
    app.load(*two_files)
    app.sees("150 rows × 6 features, 3 classes")
    app.go("Strata")
    app.sees("UMAP map, showing all 270 rows", PATIENCE)
    app.go("Train")
    app.train(steps=100)
    expect(app.lead).to_contain_text(VERDICT)
    app.sees("8 seeds and 36 held-out target rows")


def test_pca_stands_in_while_umap_loads(visit, home, two_files):
    with serving(home) as address:
        app = visit(address)
        app.open()
        app.load(*two_files)
        app.go("Strata")
        app.sees("PCA stands in")
        assert np.ptp(app.picture().astype(int), axis=2).max() > 100  # coloured points


def test_the_review_files_become_a_map_and_a_verdict(app, shared):
    app.open()
    app.load(*sorted((shared / "amazon-reviews").glob("*.mat")))
    app.sees("2,000 rows × 400 features, 2 classes")
    app.go("Strata")
    app.sees("showing all 3,999 rows")
    app.go("Train")
    app.train(steps=200)
    expect(app.lead).to_contain_text(VERDICT)


def test_a_run_draws_live_survives_a_switch_and_a_reload_and_stops(app, two_files):
    app.open()
    app.load(*two_files)
    app.go("Train")
    empty = app.picture(1)
    app.train(steps=200_000)
    app.sees(re.compile(r"Step [\d,]+ of 200,000"))
    assert not np.array_equal(app.picture(1), empty)
    app.go("Data")
    app.go("Train")
    app.page.reload()
    expect(app.lead).to_contain_text("Training 24 models on lab → field")
    app.page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
    expect(app.lead).to_contain_text("No verdict on accuracy: the run was stopped")


def test_a_run_can_be_stopped_from_other_data_and_despite_a_bad_setting(app, two_files):
    app.open()
    app.load(*two_files)
    app.go("Train")
    app.train(steps=200_000)
    app.sees(re.compile(r"Step [\d,]+ of 200,000"))
    link = app.page.url.partition("?")[2]
    app.open("train")
    app.click("More")
    app.type("Holdout", 1)
    app.dismiss()
    expect(app.button("Run comparison")).to_be_disabled()
    app.click("End that run")
    app.open(f"train?{link}")
    expect(app.lead).to_contain_text("the run was stopped")


def test_a_run_whose_server_was_killed_is_shown_as_interrupted(visit, home):
    with serving(home) as address:
        app = visit(address)
        app.open("train")
        app.train(steps=200_000)
        app.sees(re.compile(r"Step [\d,]+ of 200,000"))
    with serving(home) as address:
        app = visit(address)
        app.open("train")
        expect(app.lead).to_contain_text("The run was interrupted")


def test_an_exported_model_predicts_the_same_once_uploaded(app, two_files, tmp_path):
    app.open()
    app.load(*two_files)
    app.go("Train")
    app.train(steps=60)
    expect(app.lead).to_contain_text(VERDICT)
    app.settle()
    before = pd.read_csv(app.download("Target predictions"))
    model = tmp_path / "model.safetensors"
    model.write_bytes(app.download("Model").read_bytes())
    app.go("Data")
    app.page.get_by_text("Your own model").click()
    app.upload("model", model)
    app.sees("The model fits this data")
    pd.testing.assert_frame_equal(pd.read_csv(app.download("Target predictions")), before)
    app.go("Strata")
    app.sees("the uploaded model's features")
    rows = pd.read_csv(app.download("Export 270 rows")).query("domain == 'target'")
    assert rows["prediction"].tolist() == before["prediction"].tolist()
    app.go("Train")
    app.click("More")
    app.select("Start from", "Uploaded model")
    app.dismiss()
    app.train(steps=10, seeds=1)
    expect(app.lead).to_contain_text("it needs at least 5 seeds")
    app.go("Data")
    app.choose("Built-in")
    app.select("Built-in data", "MNIST → UCI digits")
    app.sees("The model does not fit this data")
    app.go("Strata")
    app.sees("on the inputs")


def test_zips_of_images_get_thumbnails_and_train_a_cnn(app, tmp_path):
    rng = np.random.default_rng(0)
    for name in ("studio", "street"):
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            for row in range(40):
                file, pixels = BytesIO(), rng.integers(0, 100, (12, 12, 3)) + 150 * (row % 2)
                Image.fromarray(pixels.astype(np.uint8)).save(file, "PNG")
                archive.writestr(f"{name}/{['dark', 'light'][row % 2]}/{row}.png", file.getvalue())
    app.open()
    app.choose("Upload")
    app.page.get_by_text("Images", exact=True).click()
    app.select("Backbone", "pixels")
    app.load(tmp_path / "studio.zip", tmp_path / "street.zip")
    app.sees("40 rows × 432 features, 2 classes")
    app.go("Strata")
    app.type("Search", "dark")
    expect(app.details.locator("img").first).to_have_js_property("naturalWidth", 96)
    app.go("Train")
    app.select("Network", "Small CNN")
    app.train(steps=8)
    expect(app.lead).to_contain_text(VERDICT)
