"""Carrying on with a run or a sweep that did not finish."""

from collections.abc import Callable
from os import PathLike

from vardass_engine.errors import InputError
from vardass_engine.runs.folder import Run, Status
from vardass_engine.runs.queueing import admit, train_in_worker
from vardass_engine.runs.starting import require_data, train_here
from vardass_engine.studies.record import Sweep
from vardass_engine.studies.starting import sweep_here, sweep_in_worker


def resume(
    work: Run | Sweep | str | PathLike[str],
    progress: Callable[[str, float], None] = lambda text, share: None,
) -> Run | Sweep:
    """Train what is left of a run or a sweep, to the result that it would have had.

    Args:
        work: a run or a sweep, or its name or folder. A finished one is returned as it is.
        progress: called about twice a second, with what is under way and the share done.
    """
    record = _open(work)

    def report(status: Status) -> None:
        progress("Training", min(status.step / record.config.steps, 0.99) if status.is_live else 1)

    if not record.is_finished:
        _require_means(record)
        if isinstance(record, Sweep):
            sweep_here(record, progress)
        else:
            train_here(record, report)
    return record


def relaunch(work: Run | Sweep) -> Run | Sweep:
    """As `resume`, but in the app's worker. It returns at once."""
    record = _open(work)
    if record.is_live or record.is_finished:
        return record
    _require_means(record)
    if isinstance(record, Sweep):
        return admit(record, lambda: record, sweep_in_worker)
    return admit(record, lambda: record, train_in_worker)


def _require_means(record: Run | Sweep) -> None:
    """Before it is claimed, since failing later would cost a stopped run its result."""
    require_data(record)
    if record.config.device not in ("auto", "cpu"):
        from vardass_engine.tensors import resolve_device

        resolve_device(record.config.device)


def _open(work: Run | Sweep | str | PathLike[str]) -> Run | Sweep:
    name = work.folder if isinstance(work, Run | Sweep) else work
    # A damaged folder's name fits either kind, so the one that has a description comes first.
    found = [own for own in (Run.find(name), Sweep.find(name)) if own]
    if not found:
        raise InputError(f"There is no run or sweep named {str(name)!r}.")
    record = max(found, key=lambda own: own.description_file.exists())
    return record.open(record.folder)
