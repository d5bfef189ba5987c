"""Starting a comparison, here and now or in the app's worker."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vardass_engine.data.builtin import digits
from vardass_engine.data.domain import Dataset
from vardass_engine.data.store import is_stored, open_dataset, save_dataset
from vardass_engine.errors import InputError
from vardass_engine.runs.data import dataset_of
from vardass_engine.runs.folder import Run, Status
from vardass_engine.runs.queueing import admit, train_in_worker
from vardass_engine.runs.record import Record
from vardass_engine.training.config import Config, configure
from vardass_engine.training.requirements import require_inputs_for, target_to_adapt_to

if TYPE_CHECKING:
    from vardass_engine.training.model import Model


def compare(
    dataset: Dataset | None = None,
    *,
    start: str | PathLike[str] | None = None,
    on_status: Callable[[Status], None] = lambda status: None,
    **settings: Any,
) -> Run:
    """Train source-only and each sampler over several seeds, and return the saved run.

    Args:
        dataset: by default, the built-in demo.
        start: a model file from which every arm continues.
        on_status: called about twice a second.
        settings: any field of `training.config.Config`.
    """
    dataset = dataset or digits()
    target_to_adapt_to(dataset)  # before anything is stored
    run = create(save_dataset(dataset), settings, start)
    train_here(run, on_status)
    return run


def launch(data_hash: str, start: Path | None = None, **settings: Any) -> Run:
    """Queue a comparison for the worker, and return at once. Asking twice gives the same run."""
    request = data_hash, configure(**settings), start
    return admit(request, lambda: create(data_hash, settings, start), train_in_worker)


def train_here(run: Run, on_status: Callable[[Status], None]) -> None:
    with run.claimed(), run.noting_how_to_resume():
        from vardass_engine.runs.execution import execute

        if not run.is_finished:  # as by another process, just before the claim
            execute(run, on_status)


def create(data_hash: str, settings: dict[str, Any], start: str | PathLike[str] | None) -> Run:
    """The folder of a run that has yet to be trained."""
    dataset = open_dataset(data_hash)
    return Run.create(data_hash, dataset.name, *settle(dataset, settings, start))


def require_data(record: Record) -> None:
    """Built-in data is stored again if it has been deleted."""
    if not is_stored(record.data_hash):
        if (dataset := dataset_of(record)) is None:
            raise InputError(f"{record.data_name} is not stored here. Load its files again.")
        save_dataset(dataset)


def settle(
    dataset: Dataset, settings: dict[str, Any], start: str | PathLike[str] | None
) -> "tuple[Config, Model | None]":
    """Every setting as it will be used, and the model to continue from. Nothing is stored."""
    if start is None:
        config = configure(**settings)
        require_inputs_for(config.network, dataset)
        return config, None

    from vardass_engine.training.model_file import load_model

    model = load_model(start).for_dataset(dataset)
    for name, fixed in model.settings.items():
        if settings.get(name, fixed) != fixed:
            raise InputError(f"The starting model has {name} = {fixed}, which cannot be changed.")
    return configure(**settings | model.settings), model
