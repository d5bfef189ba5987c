"""The data that a run was made on. It may be stored, built in, or no longer at hand."""

from functools import cache

from vardass_engine.data.builtin import DIGIT_PAIRS, MOONS, digits, shifted_moons
from vardass_engine.data.domain import Dataset
from vardass_engine.data.store import dataset_hash, is_stored, open_dataset
from vardass_engine.runs.record import Record


def builtin(name: str) -> Dataset:
    return shifted_moons() if name == MOONS else digits(name)


def builtin_name(run: Record) -> str | None:
    """What `--demo` calls the run's data, if every installation has it."""
    return _builtin_names().get(run.data_hash)


def dataset_of(run: Record) -> Dataset | None:
    if is_stored(run.data_hash):
        return open_dataset(run.data_hash)
    name = builtin_name(run)
    return builtin(name) if name else None


@cache
def _builtin_names() -> dict[str, str]:
    return {dataset_hash(builtin(name)): name for name in (*DIGIT_PAIRS, MOONS)}
