"""A diverging model is named, and the others go on."""

import json
import re

import pytest
import torch
from trainers import SMALL, make_trainer, trained

import vardass_engine as ve
from vardass_engine.cli import main
from vardass_engine.errors import plain_message
from vardass_engine.sampling import SAMPLERS
from vardass_engine.training.brief import train_briefly
from vardass_engine.training.trainer import Trainer
from vardass_engine.training.verdict import Divergence


def spoil(monkeypatch, arm, seed, at):
    """One model's weights turn to NaN just before step `at`."""
    run = Trainer.run

    def spoiling(self, *arguments):
        for step in run(self, *arguments):
            if step == at:
                self.stack.hidden.bias.data[self.config.models_of(arm).start + seed] = torch.nan
            yield step

    monkeypatch.setattr(Trainer, "run", spoiling)


@pytest.mark.parametrize("discrepancy", ["coral", "mmd"])
@pytest.mark.parametrize("arm", SAMPLERS)
def test_the_other_models_end_as_they_would_have(clusters, monkeypatch, discrepancy, arm):
    settings = {"discrepancy": discrepancy, "samplers": [arm], "seeds": 2}
    expected = trained(clusters, **settings)
    spoil(monkeypatch, arm, 1, at=3)
    trainer = make_trainer(clusters, **settings)
    list(trainer.run())
    assert trainer.health.divergences() == [Divergence(arm, [1], 3, "lambda is too large")]
    for name, values in trainer.stack.state_dict().items():
        assert torch.equal(values[:3], expected[name][:3])


@pytest.mark.parametrize("at", [7, 12])
def test_there_is_no_verdict_from_the_seeds_that_survived(clusters, monkeypatch, at):
    spoil(monkeypatch, "stratified", 2, at)
    run = ve.compare(clusters, **SMALL, seeds=6)
    assert run.status().state == "finished"
    assert run.verdict.headline == "No verdict on accuracy: the stratified arm diverged."
    assert f"The stratified arm diverged at step {at} (seed 2)." in run.verdict.details[0]
    missing = [value is None for value in run.arms["stratified"]["target_accuracy"]]
    assert missing == [False, False, True, False, False, False]
    lost = run.metrics().query("accuracy.isna()")
    assert {*zip(lost.arm, lost.seed, strict=True)} == {("stratified", 2)}
    assert lost.step.min() == at
    assert "NaN" not in (run.folder / "metrics.jsonl").read_text()
    with pytest.raises(ve.InputError, match="no saved model"):
        run.model_file(seed=2)


@pytest.mark.parametrize("arm", ["source-only", "balanced"])
def test_a_verdict_on_sound_arms_names_the_one_that_diverged(clusters, monkeypatch, arm):
    settings = SMALL | {"seeds": 5, "samplers": ["uniform", "stratified", "balanced"]}
    expected = ve.compare(clusters, **settings).verdict
    spoil(monkeypatch, arm, 0, at=4)
    verdict = ve.compare(clusters, **settings).verdict
    assert verdict.difference == expected.difference
    assert (verdict.over_source_only is None, arm in verdict.others) == (
        arm == "source-only",
        False,
    )
    assert f"The {arm} arm diverged at step 4" in verdict.to_json()["summary"]


@pytest.mark.parametrize(
    ("flag", "arms", "cause"),
    [
        ("--learning-rate=1e30", "source-only, uniform and stratified", "the learning rate"),
        ("--learning-rate=1e3", "source-only, uniform and stratified", "the learning rate"),
        ("--lambda=1e39", "uniform and stratified", "lambda"),
        ("--lambda=1e25", "uniform and stratified", "lambda"),
    ],
)
def test_the_command_gives_the_likely_cause(capsys, flag, arms, cause):
    command = ["compare", flag, "--steps=4", "--seeds=1"]
    assert main(command) == 0
    assert re.search(
        rf"The {arms} arms diverged at .* Most likely {cause}", capsys.readouterr().out
    )
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["arms"]["uniform"]["target_accuracy"] == [None]


def test_brief_training_refuses_to_go_on_with_a_diverged_model(clusters):
    with pytest.raises(ve.InputError, match="learning rate"):
        train_briefly(clusters, learning_rate=1e30)


def test_a_full_gpu_is_recorded_with_the_way_out(clusters, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr(Trainer, "run", full)
    with pytest.raises(torch.OutOfMemoryError):
        ve.compare(clusters, **SMALL)
    (run,) = ve.Run.stored()
    assert run.status().state == "failed"
    assert "choose the CPU" in run.status().error


def test_a_full_computer_gets_its_own_message():
    with pytest.raises(RuntimeError) as raised:
        torch.empty(2**50)
    assert "computer ran out of memory" in plain_message(raised.value)
    assert plain_message(KeyError("a bug")) is None
