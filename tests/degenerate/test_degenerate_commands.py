"""Degenerate files through every command: a right answer or a clear message."""

import json
import re
from io import StringIO

import numpy as np
import pandas as pd
import pytest

import vardass_engine as ve
from tests.degenerate.cases import CASES, DISGUISED, NOISELESS, SOURCE, TARGET, K, labels
from vardass_engine.cli import main

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
every_case = pytest.mark.parametrize("case", CASES)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """One for all cases, so that the report's script is prepared once."""
    monkeypatch.setenv("VARDASS_HOME", str(tmp_path_factory.getbasetemp() / "degenerate"))


@pytest.fixture
def vardass(capsys):
    def call(*words, status=0):
        assert main([*map(str, words)]) == status
        printed = capsys.readouterr()
        assert not re.search(r"\b(nan|inf|infinity)\b", printed.out, re.IGNORECASE)
        return printed.err if status else printed.out

    return call


@pytest.fixture
def arguments(tmp_path):
    """The two files, and then the batch size."""

    def write(source, target, k):
        for name, rows in (("source", source), ("target", target)):
            np.savez(tmp_path / name, features=rows, labels=labels(rows))
        return [tmp_path / "source.npz", tmp_path / "target.npz", "--batch-size", k]

    return write


def curves(printed):
    return pd.DataFrame(json.loads(printed)["curves"]).set_index(["batch_size", "sampler"])


@every_case
@pytest.mark.parametrize("loss", ["coral", "mmd"])
def test_inspect_strata_and_variance(vardass, arguments, case, loss):
    source, target, k = CASES[case]
    words = [*arguments(source, target, k), "--discrepancy", loss]
    read = json.loads(vardass("inspect", *words[:2], "--json"))
    assert read["target"]["feature_sum"] == pytest.approx(target.sum(dtype=float))

    table = pd.read_csv(StringIO(vardass("strata", *words)))
    for rows, (_, side) in zip((source, target), table.groupby("domain"), strict=True):
        weights = side.groupby("stratum")["weight"].first()
        assert (len(side), len(weights)) == (len(rows), min(k, len(rows)))
        assert weights.sum() == pytest.approx(1)

    printed = vardass("variance", *words, "--json")
    variance = curves(printed)["variance"][k]
    assert (variance["stratified"] == 0) == (case in NOISELESS)
    if k == 1:
        assert variance["stratified"] == pytest.approx(variance["uniform"])
    if case in ("identical domains", "all zero"):
        assert json.loads(printed)["full_value"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("case", DISGUISED)
@pytest.mark.parametrize("flags", [[], ["--discrepancy", "mmd", "--standardise", "none"]])
def test_units_and_types_change_no_variance(vardass, arguments, case, flags):
    plain, disguised = (
        curves(vardass("variance", *arguments(*data), *flags, "--json"))["variance"][K]
        for data in ((SOURCE, TARGET, K), CASES[case])
    )
    assert disguised["uniform"] == pytest.approx(plain["uniform"], rel=0.01)
    assert disguised["stratified"] == pytest.approx(plain["stratified"], rel=0.01)


@pytest.mark.parametrize("command", ["strata", "variance"])
def test_a_loss_that_overflows_says_so(vardass, arguments, command):
    words = arguments(*CASES["scaled by 1e8"])
    assert "Standardise them" in vardass(command, *words, "--standardise", "none", status=1)


@every_case
def test_compare_predict_and_report(vardass, arguments, case, tmp_path):
    words = [*arguments(*CASES[case]), "--steps", 3, "--seeds", 2, "--json"]
    if case == "all zero":
        assert "Every target row is the same" in vardass("compare", *words, status=1)
        words += ["--holdout", 0]
    result = json.loads(vardass("compare", *words))
    assert result["verdict"]["outcome"] is None
    metrics = ve.Run.open(result["run"]).metrics().query("arm != 'source-only'")
    assert np.isfinite(metrics[["accuracy", "variance", "discrepancy"]]).all(axis=None)
    predictions = pd.read_csv(StringIO(vardass("predict", result["run"], words[1])))
    assert len(predictions) == len(CASES[case][1])
    assert predictions["confidence"].between(0.5, 1).all()
    vardass("report", result["run"], "--out", tmp_path / "report.html")
    text = re.sub(
        r"<script.*?</script>", "", (tmp_path / "report.html").read_text("utf-8"), flags=re.S
    )
    assert not re.search(r"\b(nan|inf)\b(?![+/])", text)
