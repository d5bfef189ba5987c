from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import timm
import torch
from PIL import Image
from torch import nn

import vardass_engine as ve
from vardass_engine.cli import main
from vardass_engine.data.domain import Embedding

QUICK = {"steps": 40, "seeds": 1, "batch_size": 8}


@pytest.mark.parametrize("standardise", ["pooled", "per-domain", "none"])
@pytest.mark.parametrize("row_norm", ["none", "length"])
def test_a_saved_model_repeats_the_runs_own_predictions(clusters, standardise, row_norm):
    run = ve.compare(clusters, standardise=standardise, row_norm=row_norm, **QUICK)
    scored = np.load(run.folder / "test_predictions.npz")
    for place, arm in enumerate(run.config.arms):
        table = ve.predict(run.model_file(arm), clusters.target).iloc[scored["rows"]]
        assert table["prediction"].tolist() == scored["classes"][place, 0].astype(str).tolist()
        right = (table["prediction"] == table["label"]).mean()
        assert [right] == pytest.approx(run.arms[arm]["target_accuracy"])


def test_new_rows_are_matched_by_name_and_scaled_as_in_training(clusters):
    source, target = (
        pd.DataFrame(d.features, columns=[*"abcde"]) for d in clusters.domains.values()
    )
    run = ve.compare(ve.make_dataset(source, target, source_labels=clusters.source.labels), **QUICK)
    whole = ve.predict(run.model_file(), target)
    one = ve.predict(run.model_file(), target.iloc[[11], ::-1])
    assert one["confidence"][0] == pytest.approx(whole["confidence"][11], abs=1e-5)
    with pytest.raises(ve.InputError, match="lacks the feature columns 'c'"):
        ve.predict(run.model_file(), target.drop(columns="c"))
    with pytest.raises(ve.InputError, match="4 features, not the 5"):
        ve.predict(run.model_file(), np.ones((2, 4)))


def test_data_frames_are_matched_by_name_and_a_label_is_never_a_feature(clusters):
    source, target = (
        pd.DataFrame(d.features, columns=[*"abcde"]) for d in clusters.domains.values()
    )
    matched = ve.make_dataset(source, target.iloc[:, ::-1]).target
    np.testing.assert_array_equal(matched.features, clusters.target.features)
    labels = np.arange(90) % 3
    with pytest.raises(ve.InputError, match="equals its labels"):
        ve.make_dataset(source.assign(grade=labels), source_labels=labels)


def plain_network():
    layers = {"hidden": (5, 12), "bottleneck": (12, 6), "classifier": (6, 3)}
    return nn.ModuleDict({name: nn.Linear(*shape) for name, shape in layers.items()})


def test_a_bare_state_dict_gives_its_own_networks_outputs(clusters, tmp_path):
    network, rows = plain_network(), torch.tensor(clusters.target.features).float()
    torch.save(network.state_dict(), tmp_path / "net.pt")
    features = nn.functional.layer_norm(network.bottleneck(network.hidden(rows).relu()), (6,))
    expected = network.classifier(features).softmax(1).max(1)
    table = ve.predict(tmp_path / "net.pt", rows)
    assert table["prediction"].tolist() == [*map(str, expected.indices.tolist())]
    assert table["confidence"].tolist() == pytest.approx(expected.values.tolist(), abs=1e-5)


def test_files_that_are_not_a_supported_model_are_refused(tmp_path):
    torch.save(plain_network(), tmp_path / "pickled.pt")
    torch.save(plain_network().state_dict() | {"norm.weight": torch.ones(3)}, tmp_path / "more.pt")
    for name, cause in (("pickled.pt", "could run code"), ("more.pt", "three linear layers")):
        with pytest.raises(ve.InputError, match=cause):
            ve.load_model(tmp_path / name)


def test_training_continues_from_a_model_with_its_shape_and_preparation(clusters):
    start = ve.compare(clusters, hidden=11, standardise="per-domain", **QUICK).model_file()
    run = ve.compare(clusters, start=start, **QUICK)
    assert (run.config.hidden, run.config.standardise) == (11, "per-domain")
    assert "continued from a trained model" in run.verdict.to_json()["summary"]
    with pytest.raises(ve.InputError, match="hidden = 11"):
        ve.compare(clusters, start=start, hidden=12)
    for arm in run.config.arms:
        first = ve.predict(run.checkpoints(arm)[0], clusters.target)
        pd.testing.assert_frame_equal(first, ve.predict(start, clusters.target))


def test_features_of_another_backbone_are_refused(clusters):
    start = ve.compare(
        replace(clusters, embedding=Embedding("resnet18", 224)), **QUICK
    ).model_file()
    with pytest.raises(ve.InputError, match="these are from resnet34"):
        ve.compare(replace(clusters, embedding=Embedding("resnet34", 224)), start=start)


@pytest.fixture
def pictures(tmp_path):
    rng = np.random.default_rng(0)
    for domain in ("a", "b"):
        for row in range(12):
            folder = tmp_path / domain / ("left", "right")[row % 2]
            folder.mkdir(parents=True, exist_ok=True)
            pixels = rng.integers(0, 80, (32, 32, 3))
            pixels[:, 16 * (row % 2) :][:, :16] += 170
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{row}.png")
    return tmp_path / "a", tmp_path / "b"


def test_a_small_cnn_learns_from_pixels_and_predicts_from_a_folder(pictures, tmp_path):
    dataset = ve.load_dataset(*pictures, images=ve.ImageOptions(backbone="pixels"))
    run = ve.compare(dataset, network="cnn", input_size=8, steps=30, seeds=1, batch_size=4)
    out = tmp_path / "out.csv"
    assert main(["predict", str(run.folder), str(pictures[1]), "--out", str(out)]) == 0
    table = pd.read_csv(out)
    assert table["prediction"].tolist() == table["label"].tolist()


def test_fine_tuning_moves_the_backbone_and_freezes_batch_norm_in_every_arm(pictures, tmp_path):
    pretrained = timm.create_model("test_resnet").state_dict()
    torch.save(pretrained, tmp_path / "weights.pt")
    images = ve.ImageOptions("test_resnet", str(tmp_path / "weights.pt"), image_size=32)
    dataset = ve.load_dataset(*pictures, images=images)
    run = ve.compare(dataset, network="backbone", input_size=32, steps=3, seeds=1, batch_size=4)
    for arm in run.config.arms:
        weights = ve.load_model(run.model_file(arm)).weights
        moved = {
            k: (weights[f"encoder.{k}"] - v).abs().max()
            for k, v in pretrained.items()
            if "fc." not in k
        }
        assert 0 < moved["conv1.0.weight"] < 4 * run.config.backbone_learning_rate
        assert max(change for name, change in moved.items() if "running_" in name) == 0
