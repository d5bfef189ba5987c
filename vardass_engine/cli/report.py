"""Write a run as one HTML page that works offline."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from vardass_engine.cli.output import require_free, show_progress
from vardass_engine.errors import InputError
from vardass_engine.runs.recorded import RECORDED, open_run
from vardass_engine.storage import replacing


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name", metavar="RUN", help=f"A run's folder or its name, or '{RECORDED}' for the demo's."
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="Default: the run's name with .html, here."
    )
    parser.add_argument("--force", action="store_true", help="Replace that file if it exists.")


def run(arguments: Namespace) -> None:
    chosen = open_run(arguments.name)
    out = arguments.out or Path(f"{chosen.folder.resolve().name}.html")
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name the file to write.")
    require_free(out, arguments.force)
    show_progress("Loading the engine", 0)

    from vardass_engine.report.page import render_report

    page = render_report(chosen, show_progress)
    with replacing(out) as draft:
        draft.write_bytes(page)
    print(f"Wrote {out} ({len(page) / 1e6:.1f} MB).", file=sys.stderr)
