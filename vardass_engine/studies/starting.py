"""Starting a sweep, here and now or in the app's worker."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

from vardass_engine.data.builtin import digits
from vardass_engine.data.domain import Dataset
from vardass_engine.data.store import open_dataset, save_dataset
from vardass_engine.errors import InputError
from vardass_engine.runs.folder import Run
from vardass_engine.runs.queueing import admit, train_in_worker
from vardass_engine.runs.starting import settle
from vardass_engine.studies.grid import checked_values, default_values, swept_named
from vardass_engine.studies.record import Sweep
from vardass_engine.studies.validation import saved_scores
from vardass_engine.training.requirements import target_to_adapt_to

Values = str | Iterable[float | str] | None
Start = str | PathLike[str] | None


def sweep(
    dataset: Dataset | None = None,
    over: str = "lambda",
    values: Values = None,
    *,
    start: Start = None,
    progress: Callable[[str, float], None] = lambda text, share: None,
    **settings: Any,
) -> Sweep:
    """Run a comparison for each value of one setting, and return the saved sweep.

    A value whose run fails is reported in the results and ends nothing.

    Args:
        dataset: by default, the built-in demo.
        over: `lambda`, `k` or `T`.
        values: by default, several around the value that the setting would otherwise have.
        start: a model file from which every arm continues.
        progress: called about twice a second, with the value under way and the share done.
        settings: any field of `training.config.Config`.
    """
    _, make = _prepare(dataset or digits(), None, over, values, start, settings)
    sweep_here(record := make(), progress)
    return record


def launch_sweep(
    data_hash: str, over: str, values: Values = None, start: Start = None, **settings: Any
) -> Sweep:
    """Have the worker train a sweep, and return at once. Asking twice gives the same sweep."""
    request, make = _prepare(open_dataset(data_hash), data_hash, over, values, start, settings)
    return admit(request, make, sweep_in_worker)


def sweep_here(record: Sweep, progress: Callable[[str, float], None]) -> None:
    def train(run: Run) -> None:
        from vardass_engine.runs.execution import execute

        with suppress(InputError):  # the run has recorded it
            execute(run, lambda status: progress(*record.progress()))

    with record.claimed(), record.noting_how_to_resume():
        _take_turns(record, train)
    if all(point.state == "failed" for point in record.points()):
        raise InputError(f"Every run failed. {record.points()[0].error}")


def sweep_in_worker(record: Sweep) -> None:
    _take_turns(record, train_in_worker)


def _prepare(
    dataset: Dataset,
    data_hash: str | None,
    over: str,
    values: Values,
    start: Start,
    settings: dict[str, Any],
) -> tuple[object, Callable[[], Sweep]]:
    """What is asked for, and a function that stores it. Any refusal comes before that."""
    target_to_adapt_to(dataset)
    swept, (config, model) = swept_named(over), settle(dataset, settings, start)
    if values is not None and swept.name in settings:
        raise InputError(f"Give either the values of {swept.symbol} or one to centre them on.")
    grid = checked_values(
        swept, default_values(swept, config) if values is None else values, config
    )

    def make() -> Sweep:
        more = {"setting": swept.name, "values": grid, "runs": []}
        return Sweep.create(data_hash or save_dataset(dataset), dataset.name, config, model, **more)

    return (data_hash, config, start, swept, grid), make


def _take_turns(record: Sweep, train: Callable[[Run], None]) -> None:
    """Each run is made when its turn comes, so that stopping leaves no empty ones behind."""
    for place in range(len(record.values)):
        if record.stop_requested:
            return
        run = record.points()[place].run or _new_run(record, place)
        if run.status().can_resume:  # else it is finished, or is being resumed on its own
            with run.claimed():
                if record.stop_requested:  # asked just now, before the run was claimed
                    run.stop()
                train(run)
            if run.stop_requested:  # from wherever runs are shown
                record.stop()
        if run.is_finished:
            saved_scores(record, run)  # now, so that it takes no time from the next run


def _new_run(record: Sweep, place: int) -> Run:
    change: dict[str, Any] = {record.swept.name: record.values[place]}
    model = None
    if record.start_file.exists():
        from vardass_engine.training.model_file import load_model

        model = load_model(record.start_file)
    run = Run.create(record.data_hash, record.data_name, replace(record.config, **change), model)
    record.assign(place, run)
    return run
