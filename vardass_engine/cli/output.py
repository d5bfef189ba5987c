"""What the commands print: results on stdout, and progress on stderr."""

import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vardass_engine.errors import InputError
from vardass_engine.spreadsheet import to_csv
from vardass_engine.storage import replacing

if TYPE_CHECKING:
    import pandas as pd


def add_json_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print one JSON object instead.")


def add_out_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="Write the CSV here, not to stdout."
    )
    parser.add_argument("--force", action="store_true", help="Replace that file if it exists.")


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def require_free(out: Path | None, force: bool) -> None:
    if out and out.exists() and not force:
        raise InputError(f"{out} exists already. Choose another name, or add --force.")


def write_table(table: "pd.DataFrame", out: Path | None) -> None:
    if out is None:
        sys.stdout.buffer.write(to_csv(table))
        return
    with replacing(out) as draft:
        draft.write_bytes(to_csv(table))
    print(f"Wrote {len(table):,} rows to {out}.", file=sys.stderr)


def show_progress(text: str, share: float) -> None:
    if sys.stderr.isatty():
        line = f"{text} {share:.0%}" if share < 1 else ""
        print(f"\r{line:<60}\r", end="", file=sys.stderr, flush=True)
