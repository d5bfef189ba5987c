"""The product as pip installs it, away from the checkout. `make test-install` runs these."""

import json
import os
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from driver import ROOT, serving
from playwright.sync_api import expect

pytestmark = pytest.mark.installation
ALONE = ["--quiet", "--no-deps", "--disable-pip-version-check"]


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *arguments], check=True)


@pytest.fixture(params=["wheel", "git"])
def installed(request, tmp_path, monkeypatch):
    """A new environment's Python. It has VaRDASS alone, and borrows this one's libraries."""
    package = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        pip("wheel", *ALONE, "--wheel-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    elif not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git repository")
    venv.create(folder := tmp_path / "new environment", symlinks=os.name != "nt")
    places = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    python = Path(places["scripts"], Path(sys.executable).name)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    pip("--python", python, "install", *ALONE, package)
    added = {path.name.partition("-")[0] for path in Path(places["purelib"]).iterdir()}
    assert added == {"vardass", "vardass_engine"}
    # A folder named in a .pth file is searched last, and its own link to the checkout is not read.
    Path(places["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return python


def test_it_compares_reports_and_shows_the_themed_app(installed, visit, home, monkeypatch):
    def vardass(*arguments):
        return subprocess.check_output([installed.with_name("vardass"), *arguments])

    code = "from vardass_engine.paths import ASSETS; print(ASSETS)"
    assert b"new environment" in subprocess.check_output([installed, "-c", code])
    result = json.loads(vardass("compare", "--steps=4", "--seeds=1", "--json"))
    assert 0 < result["arms"]["stratified"]["target_accuracy"][0] < 1
    vardass("report", result["run"], "--out=report.html")
    assert "No verdict on accuracy" in Path("report.html").read_text("utf-8")

    theme = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8"))["theme"]
    colour = tuple(bytes.fromhex(theme["light"]["primaryColor"][1:]))
    monkeypatch.setattr(sys, "executable", str(installed))
    with serving(home) as address:
        app = visit(address)
        app.open("train")
        expect(app.button("Run comparison")).to_have_css("background-color", f"rgb{colour}")
        app.train(steps=4, seeds=2)  # in the worker, which must find the installed package too
        app.sees("the run had 2", timeout=120_000)
