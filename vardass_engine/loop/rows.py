"""What a DataLoader's workers are asked for, and how they fetch it from the user's datasets."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

from torch.utils.data import Dataset, IterableDataset

from vardass_engine.errors import InputError


@dataclass(frozen=True)
class Draw:
    """One batch. It goes to a worker and returns with its rows, so the two cannot be mismatched."""

    rows: dict[str, list[int]]  # side → this rank's row numbers
    weights: dict[str, list[float]] = field(default_factory=dict)  # side → those of every rank
    step: int = 0

    def __iter__(self) -> NoReturn:
        raise InputError(
            "A DataLoader over your own dataset would drop the weights. Make it with "
            "sampler.loader(), which takes the same options."
        )


@dataclass(frozen=True, eq=False)
class PairedRows(Dataset):
    """Both domains as one dataset, which collates each side of a draw apart."""

    datasets: dict[str, Any]
    collate: Callable[[list[Any]], Any]

    def __getitems__(self, draw: Draw) -> tuple[Draw, dict[str, Any]]:
        sides = {side: _items(self.datasets[side], rows) for side, rows in draw.rows.items()}
        return draw, {side: self.collate(items) for side, items in sides.items()}


def already_collated(fetched: Any) -> Any:
    return fetched


def count_rows(dataset: Any, side: str) -> int:
    indexed = hasattr(dataset, "__getitem__") and hasattr(dataset, "__len__")
    if not indexed or isinstance(dataset, IterableDataset):
        raise InputError(
            f"The {side} must be a map-style dataset, with a length and numbered rows. "
            f"Its type is {type(dataset).__name__}."
        )
    if len(dataset) == 0:
        raise InputError(f"The {side} has no rows.")
    return len(dataset)


def _items(dataset: Any, rows: list[int]) -> list[Any]:
    fetch = getattr(dataset, "__getitems__", None)
    return fetch(rows) if fetch else [dataset[row] for row in rows]
