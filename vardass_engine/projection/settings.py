"""How a UMAP map is fitted."""

from dataclasses import dataclass

from vardass_engine.errors import InputError
from vardass_engine.settings import check_settings, setting

MOST_NEIGHBOURS = 200


@dataclass(frozen=True)
class UmapSettings:
    neighbours: int = setting(15, "Fewer show local detail, and more the overall shape.", least=2)
    min_distance: float = setting(0.1, "How closely points may be packed, from 0 to 1.")
    metric: str = setting(
        "euclidean", "The distance between rows.", ("euclidean", "cosine", "manhattan")
    )

    def __post_init__(self) -> None:
        check_settings(self)
        if self.neighbours > MOST_NEIGHBOURS:
            raise InputError(
                f"Neighbours must be from 2 to {MOST_NEIGHBOURS}, not {self.neighbours}."
            )
        if not 0 <= self.min_distance <= 1:
            raise InputError(f"Min distance must be from 0 to 1, not {self.min_distance}.")
