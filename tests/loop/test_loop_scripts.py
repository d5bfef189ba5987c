import re
import socket
from dataclasses import replace

import numpy as np
import pytest
import torch

import vardass_engine as ve
from vardass_engine.data.domain import Dataset, Embedding
from vardass_engine.data.store import save_dataset
from vardass_engine.loop.script import training_script
from vardass_engine.training.config import configure

HOSTILE = '"""\nraise SystemExit(1) # {c.steps} \\'


@pytest.fixture(autouse=True)
def unseeded_afterwards():
    with torch.random.fork_rng([]):
        yield


def accuracy(printed):
    return float(re.findall(r"target accuracy: ([\d.]+)%", printed)[-1])


def run_script(dataset, data=None, moons=None, **settings):
    code = training_script(dataset, configure(**settings), data or save_dataset(dataset), moons)
    exec(code, names := {})
    return names


def test_the_plain_example_adapts_without_loading_streamlit_or_umap(python):
    printed = python(
        "-c",
        "import runpy, sys; runpy.run_path('examples/plain_loop.py', run_name='__main__');"
        "print(sorted({'streamlit', 'umap'} & set(sys.modules)))",
    )
    assert accuracy(printed) > 70
    assert printed.splitlines()[-1] == "[]"


def test_the_distributed_example_runs_under_torchrun(python):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    meeting = "--master-addr=127.0.0.1", f"--master-port={port}"
    example = "examples/distributed_loop.py"
    printed = python("-m", "torch.distributed.run", "--nproc-per-node=2", *meeting, example)
    assert "2 ranks" in printed
    assert accuracy(printed) > 65


def test_the_script_trains_on_the_demo_with_the_given_settings(capsys):
    settings = {"batch_size": 12, "steps": 200, "rebuild_every": 70, "method": "kmeans"}
    sampler = run_script(ve.digits(), "mnist-uci", discrepancy="mmd", **settings)["sampler"]
    assert {name: getattr(sampler, name) for name in settings} == settings
    assert (sampler.step, type(sampler.discrepancy)) == (200, ve.MMD)
    assert accuracy(capsys.readouterr().out) > 60


def test_the_script_rebuilds_the_moons_from_their_sliders():
    moons = ve.shifted_moons(45, 0.25, 0.1)
    data = run_script(moons, "moons_45_0.25_0.1", [45.0, 0.25, 0.1], steps=2)["data"]
    assert np.array_equal(data.target.features, moons.target.features)


def test_names_stay_out_of_the_script_and_a_target_needs_no_labels(clusters, capsys):
    labels = np.char.add(HOSTILE, clusters.source.labels)
    dataset = Dataset(
        replace(clusters.source, name=HOSTILE, labels=labels),
        replace(clusters.target, name=HOSTILE, labels=None),
    )
    assert "SystemExit" not in training_script(dataset, configure(), save_dataset(dataset))
    run_script(dataset, steps=3)
    assert "predicted target rows" in capsys.readouterr().out


@pytest.mark.parametrize("network", ["cnn", "backbone"])
def test_the_script_trains_image_networks(network, tmp_path, capsys):
    import timm

    from vardass_engine.models.weights import store_backbone_weights

    torch.save(timm.create_model("test_resnet").state_dict(), tmp_path / "weights.pt")
    embedding = Embedding("test_resnet", 16, store_backbone_weights(tmp_path / "weights.pt"))
    few = (
        replace(d, features=d.features[::90], labels=d.labels[::90], images=d.images[::90])
        for d in ve.digits().domains.values()
    )
    dataset = Dataset(*few, embedding=embedding)
    names = run_script(dataset, network=network, steps=2, batch_size=4, input_size=16)
    assert all(parameter.grad is not None for parameter in names["front"].parameters())
    assert 0 <= accuracy(capsys.readouterr().out) <= 100
