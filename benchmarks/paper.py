"""Time each section of `vardass paper` on the demo, and Figures 4 and 5 on a large dataset.

python -m benchmarks.paper
"""

import time
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.tables import print_table
from vardass_engine import cli
from vardass_engine.paper import SECTIONS

LARGE = (100_000, 128)


def seconds(section: str, folder: str, *files: str) -> str:
    start = time.perf_counter()
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as errors:
        status = cli.main(["paper", *files, "--only", section, "--out", folder, "--force"])
    if status:
        raise SystemExit(errors.getvalue())
    return f"{time.perf_counter() - start:.1f}"


def large_files(folder: Path) -> list[str]:
    rng, files = np.random.default_rng(0), [folder / "source.npz", folder / "target.npz"]
    centres = rng.normal(size=(10, LARGE[1]))
    for shift, file in enumerate(files):
        labels = rng.integers(10, size=LARGE[0])
        features = centres[labels] + rng.normal(shift, size=LARGE)
        np.savez(file, features=features.astype(np.float32), labels=labels)
    return list(map(str, files))


def measure(folder: str) -> Iterator[list[str]]:
    yield ["loading the engine", seconds("algorithm-1", folder)]
    for name in SECTIONS:
        yield [name, seconds(name, folder)]
    files = large_files(Path(folder))
    for name in ("figure-4", "figure-5"):
        yield ["{}, {:,} × {}".format(name, *LARGE), seconds(name, folder, *files)]


def main() -> None:
    with TemporaryDirectory() as folder:
        print_table(["section", "seconds"], measure(folder))


if __name__ == "__main__":
    main()
