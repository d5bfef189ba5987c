"""Stratified minibatches for unsupervised domain adaptation.

Names are imported on first use, so that the app's first paint and `--help` do not wait for torch.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "data.builtin": ("digits", "shifted_moons"),
    "data.files.options": ("ReadOptions",),
    "data.images.options": ("ImageOptions",),
    "data.in_memory": ("make_dataset",),
    "data.loading": ("load_dataset",),
    "data.store": ("open_dataset",),
    "discrepancy": ("CORAL", "MMD"),
    "discrepancy.presets": ("preset",),
    "errors": ("InputError",),
    "loop.batch": ("Batch",),
    "loop.sampler": ("BatchSampler",),
    "runs.folder": ("Run",),
    "runs.starting": ("compare",),
    "sampling.base": ("Plan",),
    "sampling.planning": ("plan", "plan_pair"),
    "strata.build": ("stratify",),
    "strata.partition": ("Strata",),
    "studies.record": ("Sweep",),
    "studies.resuming": ("resume",),
    "studies.starting": ("sweep",),
    "training.model_file": ("load_model", "save_model"),
    "training.prediction": ("predict",),
    "variance.exact": ("stratified_variance", "uniform_variance"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
