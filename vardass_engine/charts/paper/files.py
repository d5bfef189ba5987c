"""A section of the paper as files: its picture, its tables and its words."""

import json
from io import BytesIO
from textwrap import wrap
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import vl_convert

from vardass_engine.charts.paper.panels import Panel
from vardass_engine.charts.paper.sections import PANELS
from vardass_engine.paper import SECTIONS, section_title
from vardass_engine.paper.result import Result
from vardass_engine.paper.statements import MARKS, NOTES, STATEMENTS
from vardass_engine.spreadsheet import to_csv

WIDTH, HEIGHT = 380, 290  # of a panel, in pixels
CAPTION_CHARACTERS = 68  # as many as fit that width
_STYLE = {
    "view": {"stroke": None},
    "axis": {"gridColor": "#e9ecf1", "domain": False, "ticks": False, "titleFontWeight": "normal"},
    "title": {"anchor": "start", "subtitleColor": "#5b6472", "subtitlePadding": 5, "offset": 12},
}


def section_files(name: str, result: Result) -> dict[str, bytes]:
    """File name → content. The user's text goes only into the picture, where it stays text."""
    svg = vl_convert.vegalite_to_svg(_sheet(name, result), allowed_base_urls=[])
    several = len(result.tables) > 1
    tables = {
        f"{name}-{part}.csv" if several else f"{name}.csv": to_csv(table)
        for part, table in result.tables.items()
    }
    words = (
        f"# {section_title(name)}",
        (STATEMENTS | NOTES)[name].strip(),
        f"**{result.finding}** {result.setup}",
        f"![{section_title(name)}]({name}.svg)",
        f"Data: {', '.join(f'[{file}]({file})' for file in tables)}.",
        f"Marks: {'; '.join(f'[{mark}] {meaning}' for mark, meaning in MARKS.items())}.\n",
    )
    return tables | {
        f"{name}.svg": svg.encode(),
        f"{name}.png": vl_convert.svg_to_png(svg, scale=2),
        f"{name}.md": "\n\n".join(words).encode(),
    }


def section_archive(name: str, result: Result) -> bytes:
    """The same files in one zip."""
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for file, content in section_files(name, result).items():
            archive.writestr(file, content)
    return buffer.getvalue()


def _sheet(name: str, result: Result) -> dict[str, Any]:
    panels = PANELS[name](result)
    columns = 3 if len(panels) == 3 else 2
    config = panels[0].figure.spec()["config"]
    # A control character, which a file's name may hold, aborts the renderer and its process.
    data = "".join(filter(str.isprintable, result.data))
    paragraphs = (result.finding, f"{data} {result.setup}".strip())
    return {
        "title": {
            "text": f"{section_title(name)}. {SECTIONS[name]}",
            "subtitle": [line for text in paragraphs for line in wrap(text, 70 * columns)],
            "subtitleLineHeight": 16,
            "fontSize": 16,
            "offset": 22,
        },
        "concat": [_standalone(panel) for panel in panels],
        "columns": columns,
        "spacing": 36,
        "padding": 18,
        "resolve": {"scale": {"color": "independent"}},
        "config": {part: config.get(part, {}) | _STYLE.get(part, {}) for part in config | _STYLE},
    }


def _standalone(panel: Panel) -> dict[str, Any]:
    rows = json.loads(panel.figure.tables["table"].to_json(orient="records", double_precision=15))
    return {
        "layer": panel.figure.spec()["layer"],
        "data": {"values": rows},
        "title": {
            "frame": "group",
            "text": panel.title,
            "subtitle": wrap(panel.caption, CAPTION_CHARACTERS),
        },
        "width": WIDTH,
        "height": HEIGHT,
    }
