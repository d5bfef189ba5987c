"""Checking a run from elsewhere, so that once it is stored every page can read it."""

import re
from pathlib import Path
from typing import get_args

import numpy as np

from vardass_engine import limits
from vardass_engine.data.domain import Dataset, Domain
from vardass_engine.data.files.readers import npy
from vardass_engine.data.store import dataset_hash, read_dataset
from vardass_engine.errors import InputError
from vardass_engine.runs.confusion import SAVED, Confusion
from vardass_engine.runs.data import dataset_of
from vardass_engine.runs.folder import Run, State
from vardass_engine.runs.keeping import TITLE_LENGTH
from vardass_engine.runs.summary import arm_table
from vardass_engine.training.requirements import target_to_adapt_to


def vet(run: Run, datasets: Path) -> Dataset | None:
    """Read a run as the pages will, and return its data if that came along or is at hand.

    Damage may raise any error.
    """
    _vet_run(run)
    dataset = _vet_dataset(run, datasets) or dataset_of(run)
    if dataset and run.verdict and run.verdict.test_rows and run.sound_arms:
        Confusion.count(run, dataset)
    return dataset


def _vet_run(run: Run) -> None:
    config, status, metrics = run.config, run.status(), run.metrics()
    texts = (run.data_hash, run.data_name, config.device, status.device or "", status.error or "")
    _require(
        all(isinstance(text, str) for text in texts)
        # These enter the report's command, which no quoting makes safe for every shell.
        and re.fullmatch(r"[\w:]+", f"{run.data_hash}{config.device}{status.device}", re.ASCII)
        and run.created.tzinfo is not None
        and len(run.title) <= TITLE_LENGTH
        and bool(run.label),
        "description",
    )
    _require(status.state in get_args(State) and 0 <= status.step <= config.steps, "status")
    _require(
        metrics["arm"].isin(config.arms).all() and metrics["step"].between(0, config.steps).all(),
        "metrics",
    )
    if run.verdict is not None or status.state in ("finished", "stopped"):
        _vet_result(run)
    _vet_models(run)
    _require(not run.damage, "files")


def _vet_dataset(run: Run, folder: Path) -> Dataset | None:
    folders = list(folder.glob("*"))
    if not folders:
        return None
    dataset = read_dataset(folders[0])
    for domain in dataset.domains.values():
        limits.require_arrays("The data", ((own.shape, own.itemsize) for own in _arrays(domain)))
    if len(folders) > 1 or dataset_hash(dataset) != run.data_hash:
        raise InputError("The data in the archive is not the data that the run was made on.")
    for domain in dataset.domains.values():
        _vet_domain(domain)
    target_to_adapt_to(dataset)
    return dataset


def _arrays(domain: Domain) -> list[np.ndarray]:
    arrays = (domain.features, domain.labels, domain.ids, domain.images, *domain.metadata.values())
    return [values for values in arrays if values is not None]


def _vet_domain(domain: Domain) -> None:
    rows, columns = domain.features.shape
    limits.require_table("The data", rows, columns, domain.features.itemsize)
    texts = [values for values in (domain.labels, domain.ids) if values is not None]
    images = domain.images
    _require(
        all(len(values) == rows and values.size for values in _arrays(domain))
        and np.isfinite(domain.features).all()
        and len(domain.feature_names or ()) in (0, columns)
        and all(values.ndim == 1 for values in (*texts, *domain.metadata.values()))
        and all(values.dtype.kind == "U" for values in texts)
        and (images is None or (images.dtype == np.uint8 and images.shape[3:] in ((1,), (3,)))),
        "data",
    )
    limits.require_at_most("The data", len(domain.classes), limits.CLASSES, "classes")


def _vet_result(run: Run) -> None:
    config, verdict = run.config, run.verdict
    _require(verdict is not None and tuple(run.arms) == config.arms, "result")
    assert verdict is not None
    _require(
        (verdict.sampler, verdict.baseline) == (config.candidate, config.baseline)
        and verdict.test_rows >= 0
        and bool(verdict.to_json())
        and all(map(str, verdict.leads.values()))
        and arm_table(run)["seconds"].gt(0).all(),
        "result",
    )
    npy.require_fit(run.folder / "test_predictions.npz")
    with np.load(run.folder / "test_predictions.npz") as saved:
        rows, classes = saved["rows"], saved["classes"]
    _require(
        classes.shape == (len(config.arms), config.seeds, *rows.shape)
        and all(values.dtype.kind == "i" and values.min() >= 0 for values in (rows, classes)),
        "predictions",
    )
    _require(run.has_model() or config.candidate not in run.sound_arms, "models")
    if (run.folder / SAVED).exists():
        confusion = Confusion.read(run.folder / SAVED)
        shares = confusion.accuracy.to_numpy()
        _require(confusion.arms == run.sound_arms and (abs(shares - 0.5) <= 0.5).all(), "classes")


def _vet_models(run: Run) -> None:
    from vardass_engine.training.model_file import load_model

    for file in run.folder.rglob("*.safetensors"):
        load_model(file)


def _require(sound: object, part: str) -> None:
    if not sound:
        raise InputError(f"The run in the archive is damaged, in its {part}.")
