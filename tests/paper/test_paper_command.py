import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from vardass_engine.cli import main
from vardass_engine.paper import SECTIONS

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def unlabelled(tmp_path):
    file = tmp_path / "R&D \x01![x](y).npy"
    np.save(file, np.random.default_rng(0).normal(size=(40, 3)))
    return str(file)


def test_every_section_is_written_but_the_one_that_the_data_cannot_give(
    unlabelled, tmp_path, capsys
):
    out = tmp_path / "new" / "paper"
    assert main(["paper", unlabelled, "--out", str(out)]) == 0
    assert "Figure 5 was left out. Training needs a target" in capsys.readouterr().err
    assert not list(out.glob("figure-5*"))
    for name in set(SECTIONS) - {"figure-5"}:
        links = re.findall(r"]\((.*?)\)", (out / f"{name}.md").read_text("utf-8"))
        assert min(len(pd.read_csv(out / link)) for link in links[1:]) > 0
        assert links[0] == f"{name}.svg"
        pixels = np.asarray(Image.open(out / f"{name}.png").convert("RGB"), int)
        assert (np.ptp(pixels, axis=2) > 60).sum() > 500, f"{name} has no coloured marks"
    assert "R&D ![x](y)" in "".join(ElementTree.parse(out / "figure-4.svg").getroot().itertext())


def test_figures_4_and_5_are_drawn_from_the_given_files(tmp_path):
    files = [str(ROOT / "assets" / "samples" / f"{side}.csv") for side in ("source", "target")]
    flags = ["--only", "figure-4,figure-5", "--out", str(tmp_path), "--rows", "60"]
    assert main(["paper", *files, *flags]) == 0
    shares = pd.read_csv(tmp_path / "figure-5.csv").groupby("sampler")["share_of_uniform"].mean()
    assert shares["T = 25"] < shares["never rebuilt"] < shares["uniform"] == 1
    assert pd.read_csv(tmp_path / "figure-4.csv")["method"].nunique() == 5


def test_files_are_replaced_only_with_force(tmp_path, capsys):
    file = tmp_path / "figure-2.csv"
    file.write_text("mine")
    command = ["paper", "--only", "figure-2", "--out", str(tmp_path)]
    assert main(command) == 1
    assert "--force" in capsys.readouterr().err
    assert [(f.name, f.read_text()) for f in tmp_path.iterdir()] == [(file.name, "mine")]
    assert main([*command, "--force"]) == 0
    assert "surrogate" in pd.read_csv(file)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--only figure-6", "Unknown section"),
        ("--only figure-5", "Training needs a target"),
        ("--rows 20001", "n × n matrix"),
        ("--rows 0", "at least"),
    ],
)
def test_refusals_name_their_cause(flags, cause, unlabelled, tmp_path, capsys):
    assert main(["paper", unlabelled, "--out", str(tmp_path / "out"), *flags.split()]) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("out/*"))
