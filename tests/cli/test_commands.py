import json
import os
import subprocess
import sys
from io import StringIO

import numpy as np
import pandas as pd
import pytest

import vardass_engine as ve
from vardass_engine.cli import main


@pytest.fixture
def files(clusters, tmp_path):
    for side, domain in clusters.domains.items():
        table = pd.DataFrame(domain.features, columns=[*"abcde"]).assign(label=domain.labels)
        table.insert(0, "id", [f"={side}{row}" for row in range(len(table))])
        table.to_csv(tmp_path / f"{side}.csv", index=False)
    return [tmp_path / "source.csv", tmp_path / "target.csv"]


@pytest.fixture
def vardass(capsys):
    def call(*words, status=0):
        assert main([*map(str, words)]) == status
        printed = capsys.readouterr()
        if "--json" in words:
            return json.loads(printed.out)
        return printed.err if status else printed.out

    return call


def test_help_loads_neither_torch_nor_streamlit():
    command = [sys.executable, "-X", "importtime", "-m", "vardass_engine", "compare", "--help"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--lambda" in done.stdout
    assert not imported & {"torch", "streamlit", "pandas"}


def test_output_survives_a_narrow_encoding():
    command = [sys.executable, "-m", "vardass_engine", "inspect"]
    narrow = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert b"5,000 rows" in subprocess.check_output(command, env=narrow)


def test_every_public_name_resolves():
    assert [name for name in ve.__all__ if getattr(ve, name).__name__ != name] == []


def test_inspect_reports_what_was_read(vardass, files, clusters):
    read = vardass("inspect", *files, "--json")
    assert [read["target"][key] for key in ("rows", "features", "classes")] == [70, 5, 3]
    assert read["source"]["feature_sum"] == pytest.approx(clusters.source.features.sum())
    alone = vardass("inspect", files[0], "--label-column", "none", "--json")
    assert (alone["source"]["classes"], alone["target"]) == (None, None)
    assert "5,000 rows × 64 features" in vardass("inspect")


@pytest.mark.parametrize("samplers", [["uniform,stratified"], ["uniform", "stratified"]])
def test_compare_prints_the_run_the_verdict_and_each_seed(vardass, files, samplers):
    flags = ["--steps", 10, "--seeds", 5, "--lambda", 0.25, "--discrepancy", "mmd"]
    result = vardass("compare", *files, *flags, "--samplers", *samplers, "--json")
    assert list(result["arms"]) == ["source-only", "uniform", "stratified"]
    assert len(result["arms"]["uniform"]["target_accuracy"]) == 5
    assert result["verdict"]["outcome"] in ("helps", "hurts", "inconclusive")
    assert ve.Run.open(result["run"]).config.lambda_ == 0.25


def test_predict_takes_one_new_row_and_never_overwrites_unasked(vardass, files, tmp_path):
    run = vardass("compare", *files, "--steps", 30, "--seeds", 1, "--json")["run"]
    whole = pd.read_csv(StringIO(vardass("predict", run, files[1])))
    new = tmp_path / "new.csv"
    pd.read_csv(files[1]).drop(columns="label").iloc[[7], ::-1].to_csv(new, index=False)
    assert "exists already" in vardass("predict", run, new, "--out", new, status=1)
    one = pd.read_csv(StringIO(vardass("predict", run, new))).iloc[0]
    assert (one["id"], one["prediction"]) == ("'=target7", whole["prediction"][7])
    assert one["confidence"] == pytest.approx(whole["confidence"][7], abs=1e-5)


@pytest.fixture
def both(files):
    """One file with a domain column, and a last feature that looks like a label."""
    tables = [pd.read_csv(file).assign(flag=lambda t: t.index % 2) for file in files]
    table = pd.concat(tables, keys=["north", "south"], names=["domain"]).reset_index(level=0)
    table.to_csv(files[0], index=False)
    return table


def test_predict_keeps_every_row_in_order_and_every_feature_of_the_model(vardass, files, both):
    run = vardass("compare", files[0], "--steps", 30, "--seeds", 1, "--json")["run"]
    whole = pd.read_csv(StringIO(vardass("predict", run, files[0])))
    order = np.random.default_rng(0).permutation(160)
    both.iloc[order].drop(columns="label").to_csv(files[1], index=False)
    shuffled = pd.read_csv(StringIO(vardass("predict", run, files[1])))
    assert shuffled["confidence"].tolist() == pytest.approx(whole["confidence"][order].tolist())


def test_predict_never_guesses_whose_scaling_a_domain_gets(vardass, files, both):
    flags = ["--steps", 30, "--seeds", 1, "--standardise", "per-domain", "--json"]
    run = vardass("compare", files[0], *flags)["run"]
    both[90:].drop(columns="domain").to_csv(files[1], index=False)
    alone = pd.read_csv(StringIO(vardass("predict", run, files[1])))
    pd.concat([both[90:], both[:90]]).to_csv(files[1], index=False)
    assert "--target-domains" in vardass("predict", run, files[1], status=1)
    chosen = pd.read_csv(StringIO(vardass("predict", run, files[1], "--target-domains", "south")))
    assert chosen["confidence"].tolist() == pytest.approx(alone["confidence"].tolist())


def test_strata_writes_each_rows_stratum_and_its_share(vardass, files):
    table = pd.read_csv(StringIO(vardass("strata", *files, "--batch-size", 6)))
    assert list(table) == ["domain", "id", "stratum", "weight", "label"]
    for rows, (_, side) in zip((90, 70), table.groupby("domain"), strict=True):
        sizes = side.groupby("stratum")["id"].transform("size")
        assert (len(side), side["stratum"].nunique()) == (rows, 6)
        assert side["weight"].tolist() == pytest.approx((sizes / rows).tolist())


def test_variance_diagnoses_inputs_and_trained_features(vardass, files):
    plain = vardass("variance", *files, "--discrepancy", "mmd", "--preset", "skada", "--json")
    at_16 = {row["sampler"]: row for row in plain["curves"] if row["batch_size"] == 16}
    assert at_16["stratified"]["variance"] < at_16["uniform"]["variance"]
    assert at_16["uniform"]["equivalent_size"] == pytest.approx(16)
    assert "gradients" not in plain
    text = vardass("variance", *files, "--trained")
    for words in ("is as precise as a uniform batch", "relative_error", "since the rebuild"):
        assert words in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["inspect", "missing.csv"], "missing.csv"),
        (["compare", "--samplers", "best"], "Choose from: uniform, stratified"),
        (["compare", "--steps", "0"], "Steps must be a whole number"),
        (["compare", "--lambda", "nan"], "Lambda must be"),
        (["compare", "--device", "tpu"], "not available"),
        (["compare", "--network", "backbone"], "loaded with a backbone"),
        (["variance", "--kernel", "linear"], "CORAL has no kernel"),
        (["predict", "nothing", "rows.csv"], "no run named"),
    ],
)
def test_a_refusal_names_its_cause(vardass, words, cause):
    assert cause in vardass(*words, status=1)


def test_an_ambiguity_names_the_flag_that_settles_it(vardass, files):
    message = vardass("inspect", *files, "--label-column", "kind", status=1)
    assert "Set --label-column" in message
