"""A spoilt file is named, and takes nothing else down."""

import shutil
from contextlib import contextmanager

import pytest

import vardass_engine as ve
from vardass_engine.cli import main
from vardass_engine.runs.folder import Run
from vardass_engine.runs.keeping import delete_record
from vardass_engine.studies.record import Sweep

QUICK = {"steps": 2, "seeds": 1}
DAMAGE = {
    "missing": lambda whole: None,
    "empty": lambda whole: b"",
    "cut short": lambda whole: whole[: len(whole) // 2],
    "garbage": lambda whole: bytes(range(256)),
    "other JSON": lambda whole: b"[1]\n",
}
MODEL = "checkpoints/stratified/seed-0/step-2.safetensors"
RUN_FILES = (
    *("run.json", "status.json", "result.json", "metrics.jsonl"),
    *("test_predictions.npz", "start.safetensors", MODEL),
)
each_damage = pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)


@pytest.fixture
def sweep(clusters):
    start = ve.compare(clusters, **QUICK)
    made = ve.sweep(clusters, values=[1, 2], start=start.model_file(), **QUICK)
    delete_record(start)
    return made


@contextmanager
def spoilt(file, damage):
    whole = file.read_bytes()
    file.unlink()
    if (left := damage(whole)) is not None:
        file.write_bytes(left)
    yield
    file.write_bytes(whole)


@each_damage
def test_a_damaged_run_is_named_and_refused_and_the_rest_stays(sweep, damage, tmp_path, capsys):
    run, other = (point.run for point in sweep.points())
    for name in RUN_FILES:
        with spoilt(run.folder / name, damage):
            if not (run.folder / MODEL).exists():  # as it may be, to save space
                assert (run.damage, run.has_model()) == (None, False)
                continue
            assert Run.stored() == [other]
            assert f"Run {run.name} is damaged: its {name} " in Run.damaged()[run]
            assert ("brings the run back" in run.damage) == (name == MODEL)
            assert [point.state for point in sweep.results().points] == ["unreadable", "finished"]
            for command in (["report", f"--out={tmp_path / 'out.html'}"], ["resume"]):
                assert main([*command, run.name]) == 1
                assert name in capsys.readouterr().err
    assert Run.damaged() == {}


@each_damage
def test_a_damaged_sweep_is_named_and_its_scores_are_computed_again(sweep, damage, capsys):
    table = sweep.results().table
    with spoilt(next(sweep.folder.glob("scores/*.json")), damage):
        assert sweep.results().table.equals(table)
    for name in ("sweep.json", "start.safetensors"):
        with spoilt(sweep.folder / name, damage):
            assert (Sweep.stored(), len(Run.stored())) == ([], 2)
            assert name in Sweep.damaged()[sweep]
            for command in (["sweep", "--open"], ["resume"]):
                assert main([*command, sweep.name]) == 1
                assert f"Sweep {sweep.name} is damaged" in capsys.readouterr().err


def test_damaged_ones_can_be_deleted_and_other_peoples_folders_are_not_offered(sweep, home):
    run = sweep.points()[0].run
    (home / "runs" / "tensorboard").mkdir()
    for record in (run, sweep):
        shutil.rmtree(record.folder)
        record.folder.mkdir()
        assert list(type(record).damaged()) == [record]
        delete_record(record)
        assert not record.is_live
        assert not record.folder.exists()
