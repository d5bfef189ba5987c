import json
import shutil

import numpy as np
import pandas as pd
import pytest

import vardass_engine as ve
from vardass_engine.charts.sweep import against_value
from vardass_engine.cli import main
from vardass_engine.runs.folder import Status
from vardass_engine.studies.grid import SWEPT, checked_values, default_values
from vardass_engine.studies.record import Sweep, stored_sweeps
from vardass_engine.training.config import configure
from vardass_engine.training.interval import paired_difference

QUICK = {"steps": 8, "seeds": 2}


def states(sweep):
    return [point.state for point in sweep.points()]


@pytest.mark.parametrize("swept", SWEPT.values(), ids=SWEPT)
@pytest.mark.parametrize("own", [{}, {"lambda_": 0, "batch_size": 1, "rebuild_every": 1}, QUICK])
def test_default_values_are_valid_and_hold_the_settings_own(swept, own):
    config = configure(**own)
    values = default_values(swept, config)
    assert checked_values(swept, values, config) == values
    assert getattr(config, swept.name) in values


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"over": "steps"}, "Only lambda, k and T"),
        ({"values": [1, 1.0]}, "not 1"),
        ({"values": 3}, "not 1"),
        ({"values": range(99)}, "not 99"),
        ({"values": "1, much"}, "'much' is not"),
        ({"values": [1, -1]}, "zero or more"),
        ({"values": [1, np.nan]}, "zero or more"),
        ({"over": "k", "values": [4, 2.5]}, "whole number"),
        ({"over": "T", "values": [0, 5]}, "at least 1"),
        ({"values": [1, 2], "lambda_": 3}, "either"),
    ],
)
def test_bad_values_are_refused_before_anything_is_stored(clusters, home, arguments, cause):
    with pytest.raises(ve.InputError, match=cause):
        ve.sweep(clusters, **arguments)
    assert not list(home.rglob("*.json"))


@pytest.mark.parametrize(
    ("over", "name"), [("lambda", "lambda_"), ("k", "batch_size"), ("T", "rebuild_every")]
)
def test_each_value_is_an_ordinary_comparison(clusters, over, name):
    sweep = Sweep.open(ve.sweep(clusters, over, np.array([5, 2]), **QUICK).name)
    assert [point.run.config for point in sweep.points()] == [
        configure(**QUICK, **{name: value}) for value in (2, 5)
    ]
    assert ("uniform takes any" in sweep.results().headline) == (over == "T")
    alone, table = ve.compare(clusters, **QUICK, **{name: 5}), sweep.results().table
    for arm, rows in table[table["value"] == 5].groupby("arm"):
        assert rows["accuracy"].tolist() == alone.arms[arm]["target_accuracy"]


@pytest.mark.parametrize(
    ("over", "expected"),
    [("T", [0.8, 0.4, np.nan, 0.8, 0.8, 0.2]), ("lambda", [0.8, 0.5, 0.1] * 2)],
    ids=["by each run's own clock", "by the median clock"],
)
def test_equal_time_is_the_last_log_within_the_quickest_arms_time(clusters, over, expected):
    sweep = ve.sweep(clusters, over, [2, 4], **QUICK)
    pace = [{"source-only": 1, "uniform": 2, "stratified": 9}, {"stratified": 3}]
    for point, seconds in zip(sweep.points(), pace, strict=True):
        log = point.run.metrics()
        log["seconds"] = log["step"] * log["arm"].map(seconds).fillna(1)
        log["accuracy"] = log["step"] / 10
        (point.run.folder / "metrics.jsonl").write_text(log.to_json(orient="records") + "\n")
    results = sweep.results()
    reached = results.table.groupby(["value", "arm"], sort=False)["equal_time_accuracy"].mean()
    assert 8 <= results.equal_seconds < 8.2
    np.testing.assert_allclose(reached, expected)
    assert ("missing at equal time (stratified)" in " ".join(results.details)) == (over == "T")


def test_the_difference_pairs_each_arm_at_its_own_choice(clusters):
    sweep = ve.sweep(clusters, values=[0, 300], steps=8, seeds=5)
    marks = {}
    for arm, point in zip(("uniform", "stratified"), sweep.points(), strict=True):
        file = sweep.folder / "scores" / f"{point.run.name}.json"
        scores = [row | {"score": int(row["arm"] == arm)} for row in json.loads(file.read_text())]
        file.write_text(json.dumps(scores))
        saved = np.load(point.run.folder / "test_predictions.npz")
        marks[arm] = saved["classes"][sweep.config.arms.index(arm)] == saved["rows"] % 3
    expected = paired_difference(marks["stratified"], marks["uniform"], saved["rows"])
    assert sweep.results().difference == expected


def test_a_sweep_opens_without_some_runs_or_its_data_and_says_so(clusters, home):
    sweep = ve.sweep(clusters, values=[0, 1, 2, 3], **QUICK)
    sweep.points()[3].run.set_status(Status("failed", error="No memory."))
    shutil.rmtree(sweep.points()[0].run.folder)
    (sweep.points()[1].run.folder / "run.json").write_text("{")
    results = sweep.results()
    assert states(sweep) == ["deleted", "unreadable", "finished", "failed"]
    assert results.choices["uniform"].value == 2
    for words in ("deleted for λ = 0.", "cannot be read for λ = 1.", "failed at λ = 3. No memory."):
        assert words in " ".join(results.details)

    shutil.rmtree(home / "datasets")
    assert sweep.results().table.equals(results.table)
    shutil.rmtree(sweep.folder / "scores")
    assert "no score for λ = 2" in sweep.results().to_json()["summary"]
    shutil.rmtree(home / "runs")
    assert sweep.results().headline == "No value of λ has a finished run."
    assert sweep.results().export().empty


def test_a_sweep_in_which_every_run_fails_is_a_refusal(clusters):
    with pytest.raises(ve.InputError, match=r"Every run failed.*not available"):
        ve.sweep(clusters, values=[1, 2], device="cuda:99", **QUICK)


def test_damaged_and_later_sweeps_are_refused_and_left_out_of_the_list():
    good, damaged, later = (
        Sweep.create("abc", "data", configure(), setting="lambda_", values=(1, 2), runs=[])
        for _ in range(3)
    )
    (damaged.folder / "sweep.json").write_text("{")
    (later.folder / "sweep.json").write_text('{"format": 99}')
    assert (stored_sweeps("abc"), stored_sweeps("def")) == ([good], [])
    for name, cause in ((damaged.name, "damaged"), (later.name, "later"), ("x", "no sweep")):
        with pytest.raises(ve.InputError, match=cause):
            Sweep.open(name)


def test_every_run_continues_from_the_starting_model(clusters):
    start = ve.compare(clusters, hidden=7, **QUICK).model_file()
    for point in ve.sweep(clusters, values=[1, 2], start=start, **QUICK).points():
        assert (point.run.config.hidden, point.run.verdict.continued) == (7, True)


def test_the_chart_keeps_zero_on_its_log_axis_and_marks_the_choices(clusters):
    results = ve.sweep(clusters, values=[0, 1, 100], **QUICK).results()
    marks = {"uniform": 0, "stratified": None}, {"stratified": 100}
    sweep = results.sweep
    figure = against_value(results.table, "accuracy", "λ", sweep.values, sweep.config.arms, *marks)
    tables = figure.spec()["datasets"]
    assert tables["table"]["place"].unique().tolist() == [-2, 0, 2]
    assert tables["chosen"][["arm", "value"]].to_numpy().tolist() == [["uniform", 0]]
    assert tables["oracle"][["arm", "value"]].to_numpy().tolist() == [["stratified", 100]]


def test_the_command_prints_json_writes_csv_and_reopens_a_sweep(tmp_path, capsys):
    out = tmp_path / "sweep.csv"
    command = "sweep --demo moons --over k --values 4,8 16 --steps 8 --seeds 2 --json --out"
    assert main([*command.split(), str(out)]) == 0
    printed, table = json.loads(capsys.readouterr().out), pd.read_csv(out)
    assert len(table) == len(printed["rows"]) == 3 * 3 * 2
    for column, field in (("chosen", "value"), ("oracle", "oracle_value")):
        marked = table[table[column]].groupby("arm")["value"].agg(set).to_dict()
        assert marked == {arm: {own[field]} for arm, own in printed["choices"].items()}

    assert main(["sweep", "--open", printed["sweep"]]) == 0
    assert printed["summary"] in " ".join(capsys.readouterr().out.split())
    for more, cause in ((["--out", str(out)], "exists already"), (["--steps", "3"], "no data or")):
        assert main(["sweep", "--open", printed["sweep"], *more]) == 1
        assert cause in capsys.readouterr().err
