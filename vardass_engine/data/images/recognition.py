"""Telling a manifest from a feature table that happens to name the image of each row."""

from pathlib import Path

from vardass_engine.data.domain import Dataset
from vardass_engine.data.files.numerals import numeric_columns
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.shapes import is_whole
from vardass_engine.data.files.table import as_text
from vardass_engine.data.images.manifest import (
    MAX_COLUMNS,
    PROBED_ROWS,
    Finder,
    names_images,
    open_manifest,
)
from vardass_engine.errors import InputError

_MOST_WHOLE_COLUMNS = 9  # as in Camelyon17's table, with its index and its label


def could_be_manifest(dataset: Dataset) -> bool:
    """Judged from what is in memory, so that a feature file is never read a second time."""
    return dataset.source.features.shape[1] <= MAX_COLUMNS and any(
        values is not None and values.dtype.kind == "U" and names_images(values)
        for domain in dataset.domains.values()
        for values in (domain.ids, *domain.metadata.values())
    )


def is_manifest(path: Path, options: ReadOptions) -> bool:
    if options.feature_columns:
        return False
    try:
        manifest = open_manifest(path, options, Finder([]))
    except InputError:
        return False  # reading it as features has named the fault already
    if manifest is None:
        return False
    table = manifest.table
    listed = as_text(table.cells[manifest.column][:PROBED_ROWS]).tolist()
    if any(map(manifest.beside, listed)):
        return True
    # Without its images, a manifest's ids and coordinates must not pass for features.
    numbers = numeric_columns(table, options.decimal)
    whole = (is_whole(column.drop_null().to_numpy()) for column in numbers.values())
    return len(numbers) <= _MOST_WHOLE_COLUMNS and all(whole)
