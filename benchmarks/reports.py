"""Time a run's report, export and import.

python -m benchmarks.reports
"""

import time
from collections.abc import Callable
from io import BytesIO

import numpy as np

import vardass_engine as ve
from benchmarks.starting import empty_home
from benchmarks.tables import print_table
from vardass_engine.report.page import render_report
from vardass_engine.runs.archive import export_run, import_run
from vardass_engine.runs.folder import Run
from vardass_engine.runs.recorded import recorded_run


def timed(work: Callable[[], object]) -> str:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return f"{time.perf_counter() - wall:.2f} / {time.process_time() - cpu:.2f}"


def measure(run: Run) -> list[str]:
    page, archive = render_report(run), BytesIO()  # the first one loads and bundles libraries
    return [
        f"{len(page) / 1e6:.1f}",
        timed(lambda: render_report(run)),
        timed(lambda: export_run(run, archive, with_data=True)),
        timed(lambda: import_run(archive)),
    ]


def large_run(rows: int = 100_000, features: int = 256, classes: int = 345) -> Run:
    rng, labels = np.random.default_rng(0), np.arange(rows) % classes
    centres = rng.standard_normal((classes, features), np.float32)[labels]
    source, target = centres + rng.standard_normal((2, rows, features), np.float32)
    dataset = ve.make_dataset(source, target + 0.5, source_labels=labels, target_labels=labels)
    return ve.compare(dataset, steps=2, seeds=2)


def main() -> None:
    runs: dict[str, Callable[[], Run]] = {
        "The demo": recorded_run,
        "100,000 × 256 a domain, 345 classes": large_run,
    }
    print("Seconds, as wall / CPU.")
    print_table(
        ["run", "report (MB)", "report", "export", "import"],
        ([name, *measure(make())] for name, make in runs.items()),
    )


if __name__ == "__main__":
    with empty_home():
        main()
