"""What a benchmark does before it measures: read its command line, and keep its runs apart."""

import os
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


def data_folder(description: str | None) -> Path:
    """For a benchmark whose only argument it is."""
    parser = ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds the public data files")
    return parser.parse_args().folder


@contextmanager
def empty_home() -> Iterator[None]:
    """Nothing is read from the user's own stored data, and nothing is left there."""
    with TemporaryDirectory() as os.environ["VARDASS_HOME"]:
        yield
