"""A million rows through the commands, as a user runs them: start-up and reading included.

Peak memory is read with `resource`, which Windows lacks.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.speed.features import patches
from benchmarks.speed.race import Lap, Row

ROWS = {"amazon": 760_000, "webcam": 240_000}
# A child's peak starts from its parent's, so a small process stands between it and the benchmark.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def rows(data: Path) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = [folder / f"{name}.npz" for name in ROWS]
        size = sum(_write(data, file) for file in files)
        limit, shape = 3 * size + 1e9, f"{sum(ROWS.values()):,} × 256"
        for command, flags, quality in (
            ("strata", ["--out", folder / "strata.csv"], lambda printed: ""),
            ("variance", ["--json"], _precision),
            ("compare", ["--json"], _accuracies),
        ):
            lap = run_command([command, *files, *flags, "--device", "cpu"], folder / "home")
            target, met = f"under {limit / 1e6:,.0f} MB", lap.peak_bytes < limit
            yield Row(f"`vardass {command}`, {shape}", lap, target, met, quality=quality(lap.value))


def run_command(words: list[object], home: Path) -> Lap:
    """Its time, its whole peak resident memory as the system counts it, and what it printed."""
    command = [sys.executable, "-m", "vardass_engine", *map(str, words)]
    start = time.perf_counter()
    printed = subprocess.check_output(
        [sys.executable, "-c", _MEASURE, *command],
        env=os.environ | {"VARDASS_HOME": str(home)},
        encoding="utf-8",
    )
    seconds = time.perf_counter() - start
    printed, _, peak = printed.rstrip().rpartition("\n")
    return Lap(seconds, int(peak) * (1 if sys.platform == "darwin" else 1024), printed)


def _write(data: Path, file: Path) -> int:
    features, classes = patches(data, ROWS[file.stem], file.stem)
    assert len(features) == ROWS[file.stem]
    np.savez(file, features=features, labels=classes)
    return features.nbytes


def _precision(printed: str) -> str:
    curves = json.loads(printed)["curves"]
    worst = max(row["standard_error"] / row["variance"] for row in curves)
    return f"standard errors up to {worst:.1%}"


def _accuracies(printed: str) -> str:
    arms = json.loads(printed)["arms"].items()
    return ", ".join(f"{arm} {np.mean(about['target_accuracy']):.1%}" for arm, about in arms)
