"""Lining up one file's features with another's."""

from collections.abc import Sequence
from dataclasses import replace

from vardass_engine.data.domain import Domain
from vardass_engine.data.files.extraction import Part
from vardass_engine.data.files.names import counted, fold, key, listing
from vardass_engine.errors import ChoiceNeededError, InputError


def match_features(domain: Domain, names: Sequence[str] | None, width: int | None = None) -> Domain:
    """`domain` with exactly the features `names`, in that order; any others are left out.

    Where either side has no names, columns match by position and only the width is checked.
    """
    if names is None or domain.feature_names is None:
        expected, found = len(names) if names is not None else width, domain.features.shape[1]
        if expected is not None and found != expected:
            raise InputError(
                f"{domain.name} has {counted(found, 'feature')}, not the {expected:,} expected."
            )
        return domain if names is None else replace(domain, feature_names=tuple(names))
    positions = _positions(names, domain.feature_names)
    if missing := [name for name in names if name not in positions]:
        raise InputError(f"{domain.name} lacks the feature columns {listing(missing)}.")
    order = [positions[name] for name in names]
    in_order = order == list(range(domain.features.shape[1]))
    features = domain.features if in_order else domain.features[:, order]
    return replace(domain, features=features, feature_names=tuple(names))


def align(part: Part, reference: Part) -> Part:
    """`part` with the reference's features. Neither may have one that the other lacks."""
    ours, theirs = part.rows.feature_names, reference.rows.feature_names
    width, expected = part.rows.features.shape[1], reference.rows.features.shape[1]
    widths = f"{reference.file} has {counted(expected, 'feature')} and {part.file} has {width:,}"
    if ours and theirs and (positions := _positions(theirs, ours)):
        matched = set(positions.values())
        lone = {
            reference.file: [name for name in theirs if name not in positions],
            part.file: [name for index, name in enumerate(ours) if index not in matched],
        }
        if unmatched := [name for names in lone.values() for name in names]:
            causes = "; ".join(
                f"only {file} has {listing(names)}" for file, names in lone.items() if names
            )
            raise ChoiceNeededError(
                f"The columns differ: {widths}; {causes}. Ignore those columns or rename them.",
                "ignore_columns",
                unmatched,
            )
        return replace(part, rows=match_features(part.rows, theirs))
    if width != expected:
        raise InputError(f"The widths differ: {widths}. Both need the same features.")
    note = f"{part.file} shares no column names with {reference.file}, so they match by position."
    notes = (*part.notes, note) if ours or theirs else part.notes
    return replace(part, rows=replace(part.rows, feature_names=theirs), notes=notes)


def _positions(wanted: Sequence[str], found: Sequence[str]) -> dict[str, int]:
    """Where each wanted name is, trying exact spellings first and using each column once."""
    positions: dict[str, int] = {}
    for spelling in (str, fold, key):
        taken = set(positions.values())
        free = {spelling(name): index for index, name in enumerate(found) if index not in taken}
        for name in wanted:
            if name not in positions and spelling(name) in free:
                positions[name] = free.pop(spelling(name))
    return positions
