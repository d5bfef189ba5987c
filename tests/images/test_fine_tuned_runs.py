"""A fine-tuned backbone keeps only one seed's last model, which all else has to make do with."""

from io import BytesIO

import timm
from safetensors.torch import save_file

import vardass_engine as ve
from vardass_engine.report.page import render_report
from vardass_engine.runs.archive import export_run, import_run
from vardass_engine.runs.confusion import Confusion


def test_it_is_swept_reported_and_archived(write, tree, tmp_path, monkeypatch):
    weights = tmp_path / "weights.safetensors"
    save_file(timm.create_model("test_resnet").state_dict(), weights)
    classes = ("ant", "bee", "cat", "dog")
    folders = [write(name, tree(f"{name}/", classes=classes)) / name for name in ("lab", "field")]
    dataset = ve.load_dataset(*folders, images=ve.ImageOptions("test_resnet", str(weights), 32))
    settings = {"network": "backbone", "steps": 2, "seeds": 2, "batch_size": 2, "input_size": 32}

    results = ve.sweep(dataset, values=[0, 1], **settings).results()
    assert results.table["accuracy"].notna().all()
    assert results.table["score"].notna().tolist() == (results.table["seed"] == 0).tolist()
    assert results.choices["stratified"].oracle_value in (0, 1)

    run = results.points[1].run
    assert "Strata of the target" in render_report(run).decode()
    predictions, counts = ve.predict(run.model_file(), dataset.target), Confusion.of(run).counts
    export_run(run, archive := BytesIO(), with_data=True)

    monkeypatch.setenv("VARDASS_HOME", str(tmp_path / "without the pretrained weights"))
    copy = import_run(archive)
    assert Confusion.of(copy).counts.equals(counts)
    assert ve.predict(copy.model_file(), dataset.target).equals(predictions)
    assert "Strata of the target" in render_report(copy).decode()
