"""Above the stated size, estimates are unbiased and miss by about their stated error."""

import json

import numpy as np
import pytest

import vardass_engine as ve
from tests.maths import dense
from vardass_engine.cli import main
from vardass_engine.data.store import save_dataset
from vardass_engine.exploring.stratification import Stratification
from vardass_engine.exploring.view import input_view
from vardass_engine.variance import survey
from vardass_engine.variance.curves import PLAN_STEPS, VarianceCurves
from vardass_engine.variance.domains import Domains
from vardass_engine.variance.estimates import BatchEstimates

SOURCE, TARGET = dense.clusters(700, 6, 0), dense.clusters(600, 6, 1, shift=0.3)


@pytest.mark.parametrize("name", ["mmd", "coral"])
def test_misses_are_the_size_of_the_standard_errors(name):
    loss, misses = dense.LOSSES[name], []
    grams = [loss.gram(side, SOURCE, TARGET) for side in (SOURCE, TARGET)]
    full = loss.loss(SOURCE, TARGET, dense.equal_weights(700), dense.equal_weights(600)).item()
    fitted = loss.build().fit(SOURCE, TARGET)
    for seed in range(20):
        domains = Domains.of(SOURCE, TARGET, fitted, seed=seed, exact_rows=256)
        curves, plans = (
            VarianceCurves.measure(domains, [4]),
            domains.plan("balanced", 4, PLAN_STEPS),
        )
        truths = {
            "uniform": sum(dense.uniform_variance(gram, 4) for gram in grams),
            "stratified": sum(
                map(dense.stratified_variance, grams, [plan.strata.labels for plan in plans])
            ),
            "balanced": sum(map(dense.embedding_errors, grams, plans)).mean(),
        }
        found = BatchEstimates.measure(domains, 4, 1, [])
        misses.append(
            [(curves.variance[s][0] - t) / curves.standard_error[s][0] for s, t in truths.items()]
            + [(found.full_value - full) / found.full_value_error]
        )
    # Each follows Student's t with 7 degrees of freedom, whose deviation is 1.18.
    assert np.abs(np.mean(misses, 0)).max() < 0.9
    assert np.std(misses, 0) == pytest.approx([1.2] * 4, abs=0.65)


def test_exact_values_have_no_error():
    domains = Domains.of(SOURCE, TARGET, ve.CORAL())
    assert not np.any([*VarianceCurves.measure(domains, [4, 8]).standard_error.values()])
    assert BatchEstimates.measure(domains, 4, 1).full_value_error == 0


@pytest.mark.parametrize("loss", [ve.CORAL(), ve.MMD()], ids=["coral", "mmd"])
def test_samples_of_equal_rows_have_no_variance(loss):
    rows = np.full((300, 5), 0.1, np.float32)
    curves = VarianceCurves.measure(Domains.of(rows, None, loss, exact_rows=64), [4])
    assert not np.any([*curves.variance.values()])


def test_strata_are_built_once_for_all_samplers_and_measurements(monkeypatch):
    built = []

    def counted(features, k, *rest, **named):
        built.append((len(features), k))
        return ve.stratify(features, k, *rest, **named)

    monkeypatch.setattr(survey, "stratify", counted)
    monkeypatch.setattr("vardass_engine.sampling.stratified.stratify", counted)
    domains = Domains.of(SOURCE, TARGET, ve.CORAL())
    VarianceCurves.measure(domains, [4, 8], ["balanced", "ordered"])
    BatchEstimates.measure(domains, 8, 5)
    assert sorted(built) == [(600, 4), (600, 8), (700, 4), (700, 8)]


def test_the_size_and_the_error_are_stated(clusters, monkeypatch, capsys):
    monkeypatch.setattr(ve.CORAL, "reference_rows", 16)
    words = ["variance", "--data-hash", save_dataset(clusters), "--batch-size", "4"]
    assert main([*words, "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert said["exact_rows"] == 16
    assert said["full_value_standard_error"] > 0
    assert any(row["standard_error"] > 0 for row in said["curves"])
    assert main(words) == 0
    text = capsys.readouterr().out
    assert "Above 16 rows a domain" in text
    assert f"standard error {said['full_value_standard_error']:.2g}" in text
    assert "Above 64 rows" in Stratification.build(input_view(clusters), 4, ve.CORAL()).precision
