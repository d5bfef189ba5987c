"""An arm that diverged is shown as such wherever runs are read."""

import pytest

import vardass_engine as ve
from vardass_engine.runs.confusion import Confusion
from vardass_engine.runs.replay import Film, mean_lines
from vardass_engine.runs.summary import arm_table, seed_table

QUICK = {"steps": 8, "seeds": 2}


def test_tables_classes_and_replays_leave_out_what_diverged(clusters):
    run = ve.compare(clusters, lambda_=1e39, **QUICK)
    arms = arm_table(run).set_index("arm")
    assert arms["mean"].notna().tolist() == arms["diverged"].isna().tolist() == [True, False, False]
    assert set(seed_table(run)["arm"]) == {"source-only"}
    confusion = Confusion.of(run)
    assert confusion.arms == ("source-only",)
    assert "diverged: stratified and uniform" in confusion.finding("stratified", "uniform")
    assert not run.has_model()
    film = Film(run, "stratified")
    assert len(film.pca_maps) == len(film.checkpoints) < len(run.checkpoints("source-only"))


def test_a_mean_curve_ends_when_any_of_its_seeds_diverges(clusters):
    metrics = ve.compare(clusters, **QUICK).metrics()
    metrics.loc[metrics.eval("arm == 'uniform' and seed == 1 and step > 3"), "accuracy"] = None
    ends = {arm: line[-1][0] for arm, line in mean_lines(metrics, "accuracy").items()}
    assert ends == {"source-only": 8, "uniform": 3, "stratified": 8}


def test_a_sweep_names_where_an_arm_diverged_and_chooses_elsewhere(clusters):
    results = ve.sweep(clusters, values=[1, 1e39], **QUICK).results()
    assert {(c.value, c.oracle_value) for c in results.choices.values()} == {(1, 1)}
    summary = results.to_json()["summary"]
    assert "At λ = 1e+39: The uniform arm diverged at step" in summary
    assert "lambda is too large" in summary
    assert "nan" not in summary


def test_nothing_is_chosen_or_scored_where_every_arm_diverged(clusters):
    results = ve.sweep(clusters, values=[1, 2], learning_rate=1e30, **QUICK).results()
    assert results.headline == "No value of λ can be chosen."
    assert "learning rate is too high" in results.details[0]
    with pytest.raises(ve.InputError, match="Every arm diverged"):
        Confusion.of(results.points[0].run)
