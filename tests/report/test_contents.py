import html
import json
import re
import shutil
from dataclasses import replace
from io import BytesIO, StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vardass_engine as ve
from vardass_engine import cache
from vardass_engine.charts.colours import ARMS, arm_colour
from vardass_engine.charts.training import curve
from vardass_engine.cli import main
from vardass_engine.data.domain import Embedding
from vardass_engine.exploring.view import model_view
from vardass_engine.projection.maps import map_key
from vardass_engine.projection.settings import UmapSettings
from vardass_engine.report.caveats import caveats
from vardass_engine.report.page import render_report
from vardass_engine.runs.archive import export_run, import_run
from vardass_engine.runs.folder import Run, Status, stored_runs
from vardass_engine.runs.recorded import recorded_run
from vardass_engine.training.config import Config

ROOT = Path(__file__).resolve().parents[2]
SMALL = {"steps": 8, "seeds": 2, "batch_size": 4, "hidden": 8, "bottleneck": 4}
pytestmark = pytest.mark.usefixtures("no_vega")


def read(run):
    """The page's text, and each chart's CSV by its title."""
    page = render_report(run).decode()
    charts = json.loads(re.search('id="charts">(.*?)</script>', page, re.S)[1])
    return html.unescape(page), {c["title"]: pd.read_csv(StringIO(c["csv"])) for c in charts}


def test_a_format_1_run_is_reported_with_its_data_and_without(home):
    shutil.copytree(ROOT / "tests" / "runs" / "format-1", home, dirs_exist_ok=True)
    (run,) = stored_runs()
    text, tables = read(run)
    assert run.verdict.headline in text
    assert run.data_hash in text
    last = tables["Target accuracy"].query("step == 3").set_index("arm")["mean"]
    for arm, about in run.arms.items():
        assert last[arm] == pytest.approx(np.mean(about["target_accuracy"]))
        assert f"<td>{last[arm]:.1%}</td>" in text
        assert tables["Overhead"].set_index("arm")["seconds"][arm] == pytest.approx(
            about["seconds"]
        )
    assert tables["Strata of the target"]["stratum"].nunique() == run.config.batch_size

    shutil.rmtree(home / "datasets")
    text, fewer = read(run)
    assert "Data not at hand" in text
    assert {title.split()[0] for title in {*tables} - {*fewer}} == {
        *("Strata", "Both", "Accuracy", "Confusion")
    }


def test_the_map_is_pca_unless_umap_is_cached(clusters):
    run = ve.compare(clusters, **SMALL)
    assert "The PCA map" in read(run)[0]
    view = model_view(clusters, ve.load_model(run.model_file()), run.data_hash)
    points = np.random.default_rng(0).uniform(-1, 1, (len(view.drawn), 2))
    cache.store("maps", map_key(view.key, UmapSettings()), points)
    text, tables = read(run)
    assert "The UMAP map" in text
    assert tables["Both domains by class"][["x", "y"]].to_numpy() == pytest.approx(points, abs=1e-4)


def test_the_recorded_demo_says_so_and_credits_its_data():
    text, _ = read(recorded_run())
    assert "Recorded demo of" in text
    assert "LeCun" in text
    assert "The UMAP map" in text  # its replay's, which ships with it


def test_each_caveat_is_given_only_where_it_applies(clusters):
    plain = ve.compare(clusters, **SMALL | {"seeds": 5})
    labels = np.where(np.arange(70) < 9, "new", clusters.target.labels)
    odd = replace(
        clusters, target=replace(clusters.target, labels=labels), embedding=Embedding("resnet18", 8)
    )
    settings = {"holdout": 0, "lambda_": 0}
    run = ve.compare(odd, start=plain.model_file(), **SMALL, **settings)
    particular = {
        *("Continued from a model", "Nothing held out", "Frozen backbone", "Few seeds"),
        *("Classes that the source lacks", "No adaptation"),
    }
    assert particular <= set(caveats(run))
    assert not particular & set(caveats(plain))
    assert "13% of the scored" in caveats(run)["Classes that the source lacks"]


def test_every_further_arm_has_its_interval_and_its_variance(clusters):
    run = ve.compare(clusters, controls=("doubled-batch",), **SMALL | {"seeds": 5})
    text, tables = read(run)
    gain = run.verdict.others["doubled-batch"]
    assert f"{100 * gain.high:+.1f})</td>".replace("-", "−") in text
    assert set(tables["Estimator variance"]["arm"]) == set(run.config.arms[1:])
    assert "Several comparisons" in text


def test_a_stopped_run_without_labels_shows_no_accuracy(clusters):
    dataset = replace(clusters, target=replace(clusters.target, labels=None))
    run = ve.compare(dataset, on_status=lambda status: stored_runs()[0].stop(), **SMALL)
    text, tables = read(run)
    assert {"Unfinished", "No labels"} <= set(caveats(run))
    assert "No verdict on accuracy" in text
    assert [title for title in tables if "ccuracy" in title or "Confusion" in title] == []


def test_a_failure_is_reported_without_its_cause_and_a_live_run_is_refused():
    run = Run.create("abc", "lab → field", Config())
    with run.lock(), pytest.raises(ve.InputError, match="under way"):
        render_report(run)
    run.set_status(Status("failed", 7, error="No space in /home/someone"))
    text, tables = read(run)
    assert "the run failed at step 7" in text
    assert "someone" not in text
    assert tables == {}


def test_the_command_replaces_no_file_unasked(clusters, tmp_path, monkeypatch, capsys):
    run = ve.compare(clusters, **SMALL)
    monkeypatch.chdir(tmp_path)
    (out := tmp_path / f"{run.name}.html").write_text("mine")
    for arguments in ([run.name], ["nothing"], [run.name, "--out=.", "--force"]):
        assert main(["report", *arguments]) == 1
    assert out.read_text() == "mine"
    assert main(["report", str(run.folder), "--force"]) == 0
    assert out.read_text("utf-8").startswith("<!doctype html>")
    (run.folder / "result.json").write_text("{")
    assert main(["report", run.name, "--force"]) == 1
    assert "damaged" in capsys.readouterr().err


@pytest.mark.parametrize("settings", [{"lambda_": 1e39}, {"learning_rate": 1e30}])
def test_a_run_with_diverged_arms_is_reported_and_travels(clusters, settings):
    run = ve.compare(clusters, **SMALL, **settings)
    export_run(run, archive := BytesIO())
    text, _ = read(import_run(archive))
    assert text.count('">diverged at step') == len(run.verdict.diverged) >= 2
    assert "nan%" not in text


def test_a_curve_ends_where_its_first_seed_diverges():
    accuracies = [0.1, 0.3, 0.2, 0.4, 0.9, None]
    metrics = pd.DataFrame({"arm": "uniform", "step": [0, 0, 1, 1, 2, 2], "accuracy": accuracies})
    table = curve(metrics, "accuracy", ("uniform",), 2).tables["table"]
    assert table["mean"].tolist() == pytest.approx([0.2, 0.3])


def test_a_legend_of_long_names_takes_more_lines():
    columns = [arm_colour(arms).to_dict()["legend"]["columns"] for arms in (Config().arms, [*ARMS])]
    assert columns == [3, 2]
