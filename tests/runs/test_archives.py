import json
import pickle
import shutil
import stat
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import numpy as np
import pytest

import vardass_engine as ve
from vardass_engine.data.store import is_stored
from vardass_engine.runs.archive import export_run, import_run
from vardass_engine.runs.confusion import Confusion
from vardass_engine.runs.folder import Run, Status, stored_runs
from vardass_engine.runs.keeping import delete_record, set_title
from vardass_engine.runs.recorded import recorded_run

RUN, DATA = "runs/20270104-125024-86374a", "datasets/20f28a515522ee11b7fc2c57"


@pytest.fixture
def run(home):
    shutil.copytree(Path(__file__).with_name("format-1"), home, dirs_exist_ok=True)
    return stored_runs()[0]


@pytest.fixture
def move_house(tmp_path, monkeypatch):
    def move():
        monkeypatch.setenv("VARDASS_HOME", str(tmp_path / "other"))
        return tmp_path / "other"

    return move


def exported(run, **options):
    export_run(run, file := BytesIO(), **options)
    return file


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def members(archive):
    with ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def zipped(files):
    with ZipFile(archive := BytesIO(), "w") as opened:
        for name, content in files.items():
            if content is not None:
                opened.writestr(name, content)
    return archive


@pytest.mark.parametrize("with_data", [False, True])
def test_a_run_travels_whole_and_its_data_only_if_asked(run, move_house, with_data):
    set_title(run, "Première ![x](y)")
    archive, counts = exported(run, with_data=with_data), Confusion.of(run).counts
    assert any(name.startswith("datasets") for name in members(archive)) == with_data
    move_house()
    copy = import_run(archive)
    assert stored_runs() == [copy]
    assert contents(run.folder).items() <= contents(copy.folder).items()
    assert (copy.name, copy.title) == (run.name, "Première ![x](y)")
    assert is_stored(run.data_hash) == with_data
    assert Confusion.of(copy).counts.equals(counts)


def test_built_in_data_need_not_travel(move_house):
    archive = exported(recorded_run())
    move_house()
    copy = import_run(archive)
    assert is_stored(copy.data_hash)
    assert copy.name != recorded_run().name


def test_nothing_is_replaced(run, tmp_path):
    archive = exported(run)
    set_title(run, "Mine")
    before = contents(run.folder)
    assert [import_run(archive).name for _ in "ab"] == [f"{run.name}-2", f"{run.name}-3"]
    assert contents(run.folder) == before
    assert len({run.label for run in stored_runs()}) == 3
    (tmp_path / "run.zip").write_text("mine")
    with pytest.raises(FileExistsError):
        export_run(run, tmp_path / "run.zip")


def test_a_failed_run_travels(run, move_house):
    failed = Run.create(run.data_hash, run.data_name, run.config)
    failed.set_status(Status("failed", error="It diverged."))
    archive = exported(failed)
    move_house()
    assert import_run(archive).status().error == "It diverged."


def edited(name, **changes):
    return lambda files: {name: json.dumps(json.loads(files[name]) | changes)}


def array(values):
    np.save(file := BytesIO(), values)
    return file.getvalue()


def predictions(rows, value):
    np.savez(file := BytesIO(), rows=np.array(rows), classes=np.full((3, 5, len(rows)), value))
    return {f"{RUN}/test_predictions.npz": file.getvalue()}


MODEL = f"{RUN}/checkpoints/stratified/seed-0/step-3.safetensors"
DAMAGE = {
    "parent path": ("no part of a run", lambda f: {f"{RUN}/../../../out.json": "{}"}),
    "backslashes": ("no part of a run", lambda f: {f"{RUN}\\..\\run.json": "{}"}),
    "script": ("no part of a run", lambda f: {f"{RUN}/setup.py": ""}),
    "two runs": ("one run", lambda f: {"runs/b/run.json": f[f"{RUN}/run.json"]}),
    "no description": ("damaged", lambda f: {f"{RUN}/run.json": None}),
    "later format": ("later release", edited(f"{RUN}/run.json", format=99)),
    "no time zone": ("description", edited(f"{RUN}/run.json", created="2027-01-01T00:00")),
    "bad setting": ("Steps", edited(f"{RUN}/run.json", config={"steps": -1})),
    "bad state": ("status", edited(f"{RUN}/status.json", state="won")),
    "no arms": ("result", edited(f"{RUN}/result.json", arms={})),
    "bad metrics": ("metrics", lambda f: {f"{RUN}/metrics.jsonl": '[{"step": 1, "arm": "x"}]\n'}),
    "bad counts": ("damaged", edited(f"{RUN}/confusion.json", counts={"arm": ["x"]})),
    "rows out of range": ("damaged", lambda f: predictions([10**6], 0)),
    "classes out of range": ("damaged", lambda f: predictions([0], 99)),
    "pickled model": ("safetensors", lambda f: {MODEL: pickle.dumps({})}),
    "no model": ("models", lambda f: {MODEL: None}),
    "pickled data": ("damaged", lambda f: {f"{DATA}/source.labels.npy": array([{}])}),
    "other data": ("not the data", lambda f: {f"{DATA}/source.features.npy": array([[1.0]])}),
}


@pytest.mark.parametrize(("cause", "damage"), DAMAGE.values(), ids=DAMAGE)
def test_a_bad_archive_is_refused_and_nothing_is_stored(run, move_house, tmp_path, cause, damage):
    files = members(exported(run, with_data=True))
    move_house()
    with pytest.raises(ve.InputError, match=f"Nothing was imported.*{cause}"):
        import_run(zipped(files | damage(files)))
    assert contents(tmp_path) == {}


def test_a_cut_or_oversized_archive_is_refused(run, monkeypatch):
    whole = exported(run).getvalue()
    with pytest.raises(ve.InputError, match="damaged"):
        import_run(BytesIO(whole[:-100]))
    usage = shutil.disk_usage(run.folder)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(ve.InputError, match="no room"):
        import_run(BytesIO(whole))


def test_a_link_in_an_archive_becomes_plain_text(run):
    link = ZipInfo(f"{RUN}/title.txt")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    copy = import_run(zipped(members(exported(run)) | {link: "run.json"}))
    assert copy.title == "Copy 2 of run.json"


def test_a_name_shows_in_the_label_and_can_be_taken_away(run):
    plain = run.label
    set_title(run, "  Best \n so far ")
    assert Run.open(run.name).label.startswith("Best so far (")
    with pytest.raises(ve.InputError, match="characters"):
        set_title(run, "x" * 500)
    set_title(run, "")
    assert run.label == plain


def test_deleting_takes_one_run_and_keeps_its_data(run):
    copy, data_hash = import_run(exported(run)), run.data_hash
    (run.folder / "status.json").write_text("{")  # a damaged run can be deleted too
    delete_record(run)
    assert stored_runs() == [copy]
    assert is_stored(data_hash)
    with pytest.raises(ve.InputError, match="no longer"):
        delete_record(run)


def test_a_live_run_is_neither_deleted_nor_exported(run):
    run.set_status(Status("running"))
    with run.lock():
        for action in (delete_record, exported):
            with pytest.raises(ve.InputError, match="under way"):
                action(run)
    assert stored_runs() == [run]


def test_only_folders_inside_the_runs_folder_are_changed(run, home, tmp_path):
    outside = Path(shutil.copytree(run.folder, tmp_path / "elsewhere"))
    (home / "runs" / "link").symlink_to(outside)
    before = contents(outside)
    for other in (Run.open(outside), Run.open("link")):
        for action in (delete_record, lambda run: set_title(run, "x")):
            with pytest.raises(ve.InputError, match="not in the runs folder"):
                action(other)
    assert contents(outside) == before
