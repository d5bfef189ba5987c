"""Every `vardass` line and Python block in the manual runs, and every link leads somewhere."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from anndata import AnnData
from PIL import Image

from vardass_engine.cli import main
from vardass_engine.paths import ASSETS
from vardass_engine.runs.recorded import recorded_run

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.S | re.M)
# These go before an example's own flags, which therefore win.
QUICKER = {
    "compare": "--steps 2 --seeds 1 --batch-size 4",
    "paper": "--only algorithm-2 --rows 60",
}


def examples(page):
    """In the page's order: each Python block as text, and each command as its arguments."""
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            yield code
            continue
        for line in re.findall(r"^\s*vardass (.*)", code.replace("\\\n", ""), re.M):
            command, *arguments = shlex.split(line, comments=True)
            yield [command, *QUICKER.get(command, "").split(), *arguments]


def write_tables(folder):
    shutil.copytree(ASSETS / "samples", folder / "assets" / "samples")
    shutil.copy(recorded_run().model_file("stratified"), folder / "model.safetensors")
    source, target = (
        pd.read_csv(ASSETS / "samples" / f"{side}.csv", nrows=60) for side in ("source", "target")
    )
    for name, table in {"source": source, "target": target, "new": target}.items():
        graded = table.assign(grade=np.where(table["label"] < 5, "low", "high"))
        graded.to_csv(folder / f"{name}.csv", index=False)
    x, x_t = (table.filter(like="pixel").to_numpy(float) for table in (source, target))
    for name, values in {"X": x, "Xt": x_t, "y": source["label"]}.items():
        np.save(folder / name, values)
    donors = pd.DataFrame({"donor": ["d1", "d2", "d3"] * 20}, index=source["id"])
    AnnData(x, donors, obsm={"X_pca": x[:, 20:25]}).write_h5ad(folder / "cells.h5ad")


def write_images(folder):
    rng, names = np.random.default_rng(0), ["cat/1.png", "cat/2.png", "dog/3.png", "dog/4.png"]
    zipped = ("amazon", "webcam", "images")
    office = [f"OfficeHome/{domain}" for domain in ("Art", "Clipart", "Product")]
    for domain in (*zipped, *office, "mnist", "usps", "photos"):
        for file in (folder / domain / name for name in names):
            file.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(rng.integers(0, 256, (16, 16, 3), np.uint8)).save(file)
    for domain in zipped:
        shutil.make_archive(folder / domain, "zip", folder / domain)
    pd.DataFrame({"path": names, "label": [*"abab"]}).to_csv(folder / "list.csv", index=False)


@pytest.fixture
def stand_ins(tmp_path, monkeypatch):
    """A folder with the files that the manual names. Nothing is downloaded, and nothing listens."""
    import timm
    from streamlit.web import cli as streamlit

    write_tables(tmp_path)
    write_images(tmp_path)
    monkeypatch.chdir(tmp_path)
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda *_, **__: create("test_resnet", num_classes=0))
    monkeypatch.setattr(sys, "argv", [])
    parse = streamlit.main_run.make_context
    monkeypatch.setattr(streamlit, "main", lambda **_: parse("run", sys.argv[2:]))
    with torch.random.fork_rng([]):
        yield


@pytest.mark.usefixtures("stand_ins")
@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_run(page):
    names = {}  # a block may use those of the blocks above it
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
        else:
            assert main(example) == 0, shlex.join(example)


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_to_files_and_headings(page):
    def leads(link):
        path, _, anchor = link.partition("#")
        file = page.parent / path if path else page
        return file.exists() and (not anchor or anchor in anchors(file))

    links = re.findall(r"]\((?!http)(.+?)\)", prose(page))
    assert [link for link in links if not leads(link)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_the_scripts_that_a_page_names_exist(page):
    text = page.read_text("utf-8")
    files = re.findall(r"\b(?:benchmarks|examples|scripts|tests|vardass_engine)/[\w/]+\.py", text)
    modules = re.findall(r"-m benchmarks\.([a-z_]+)", text)
    assert [file for file in files if not (ROOT / file).exists()] == []
    assert set(modules) <= {file.stem for file in ROOT.glob("benchmarks/*")}


def test_the_readme_lists_every_page():
    listed = re.findall(r"]\(docs/(\w+\.md)", prose(ROOT / "README.md"))
    assert set(listed) == {page.name for page in ROOT.glob("docs/*.md")}
