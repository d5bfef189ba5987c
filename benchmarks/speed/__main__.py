"""Time each kind of work beside its baseline, and print the ratio, memory and quality.

python -m benchmarks.speed DATA_FOLDER [SUBJECT ...]

Rows that need a GPU are left out where there is none.
"""

import argparse
import os
import platform
from importlib import import_module
from pathlib import Path

from benchmarks.tables import print_table
from vardass_engine.threads import share_cores

SUBJECTS = ("strata", "training", "fine_tuning", "maps", "mmd", "million")
COLUMNS = ("work", "baseline", "ours", "theirs", "ratio", "peak MB", "quality", "target", "met")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the files named in benchmarks/tasks.py")
    parser.add_argument("subjects", nargs="*", default=SUBJECTS, help=", ".join(SUBJECTS))
    options = parser.parse_args()
    share_cores()
    import torch

    card = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    print(f"{os.cpu_count()} cores ({platform.machine()}), {card}, torch {torch.__version__}")
    modules = (import_module(f"benchmarks.speed.{name}") for name in options.subjects)
    print_table(COLUMNS, (row.cells() for module in modules for row in module.rows(options.folder)))


if __name__ == "__main__":
    main()
