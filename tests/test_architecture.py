"""Imports run one way, in the order that docs/architecture.md gives."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENGINE = ROOT / "vardass_engine"
GUIDE = (ROOT / "docs" / "architecture.md").read_text("utf-8")
ORDER = re.findall(r"^\| `(\w+)/` \|", GUIDE, re.M)


def module_name(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


FILES = {module_name(file): file for top in (ENGINE, ROOT / "pages") for file in top.rglob("*.py")}


def imports(file, *, for_types):
    """Every module that it names, inside functions too."""
    tree = ast.parse(file.read_text("utf-8"))
    if not for_types:
        tree.body = [n for n in tree.body if not ast.unparse(n).startswith("if TYPE_CHECKING")]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in FILES else node.module


IMPORTS = {name: set(imports(file, for_types=True)) for name, file in FILES.items()}


def layer(module):
    """The engine's loose modules come before all of its packages."""
    package = module.removeprefix("vardass_engine.").partition(".")[0]
    return ORDER.index(package) if package in ORDER else -1


def test_the_guide_lists_every_package():
    packages = [file.parent.name for file in ENGINE.glob("*/__init__.py")]
    assert sorted(ORDER) == sorted([*packages, "pages"])


def test_a_package_uses_only_those_before_it():
    upward = [
        (name, other)
        for name, used in IMPORTS.items()
        for other in used & FILES.keys()
        if layer(other) > layer(name) and name not in ("vardass_engine", "vardass_engine.__main__")
    ]
    assert upward == []


def test_no_modules_import_each_other():
    graph = {name: {*imports(file, for_types=False)} & FILES.keys() for name, file in FILES.items()}
    assert set(TopologicalSorter(graph).static_order()) == set(FILES)


def test_only_the_app_knows_streamlit():
    users = [
        name for name, used in IMPORTS.items() if "streamlit" in {one.split(".")[0] for one in used}
    ]
    assert [
        name for name in users if not name.startswith(("pages", "vardass_engine.cli.app"))
    ] == []
