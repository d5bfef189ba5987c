import re
import shlex
from pathlib import Path

import pytest

from vardass_engine.cli import main

ROOT = Path(__file__).resolve().parents[1]
COMMANDS = (ROOT / "docs" / "commands.md").read_text("utf-8")


@pytest.mark.parametrize(
    "code", re.findall(r"```python\n(.*?)```", COMMANDS, re.S), ids=["losses", "runs"]
)
def test_the_python_examples_run(code, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(code, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("line", re.findall(r"^vardass (.*)", COMMANDS, re.M))
def test_the_example_commands_run(line, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert main(shlex.split(line)) == 0


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_to_files(page):
    links = re.findall(r"]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
