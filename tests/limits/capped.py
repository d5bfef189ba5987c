"""Opens each file that is named with little memory to spare, and prints what came of it as JSON."""

import json
import resource
import sys
import warnings
from importlib import import_module
from pathlib import Path

import psutil

import vardass_engine as ve
from vardass_engine import limits
from vardass_engine.runs.archive import import_run
from vardass_engine.training.model_file import load_model

SPARE = 10**9  # threads take some of it for their stacks


def outcome(file):
    openers = {"run": import_run, "model": load_model}
    try:
        openers.get(file.name.partition("_")[0], ve.load_dataset)(file)
    except ve.InputError as error:
        return str(error)
    return "accepted"


warnings.simplefilter("ignore")
for library in ("anndata", "pyarrow.dataset", "scipy.io", "sklearn.datasets", "timm"):
    import_module(library)
limits.memory = lambda: 2 * SPARE  # so that the refusals are the same on every computer
resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + SPARE, -1))
print(json.dumps({file.name: outcome(file) for file in Path(sys.argv[1]).iterdir()}))
