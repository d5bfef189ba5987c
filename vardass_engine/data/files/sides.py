"""Sharing rows out between source and target, and pooling each side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vardass_engine.data.domain import UNLABELLED, Domain, class_order
from vardass_engine.data.files.extraction import Part, take_rows
from vardass_engine.data.files.labels import canonical
from vardass_engine.data.files.names import SIDES, fold, key, listing
from vardass_engine.data.files.options import EVERY, ReadOptions
from vardass_engine.errors import ChoiceNeededError, InputError


def arrange(
    sources: list[Part], targets: list[Part], options: ReadOptions
) -> tuple[Domain, Domain | None, list[str]]:
    """The source, the target if there is one, and notes on how they were chosen."""
    if targets:
        notes = [
            f"The {side} pools the domains {listing(found)}."
            for side, parts in (("source", sources), ("target", targets))
            if len(found := _domains(parts)) > 1 and not getattr(options, f"{side}_domains")
        ]
        source = _pool(sources, _chosen(sources, options, "source_domains"))
        return source, _pool(targets, _chosen(targets, options, "target_domains")), notes
    found = _domains(sources)
    source_names, target_names = _choose(sources, found, options)
    if not source_names:
        note = (
            f"The domains {listing(found)} were read as one set. "
            "Choose the source and target domains to compare them."
        )
        return _pool(sources, []), None, [note] if len(found) > 1 else []
    if not target_names:
        return _pool(sources, source_names), None, []
    notes = []
    if (source_names, target_names) != (["source"], ["target"]):
        notes = [f"The source is {listing(source_names)} and the target {listing(target_names)}."]
    if left_out := [name for name in found if name not in source_names + target_names]:
        notes.append(f"Left out, being on neither side: {listing(left_out)}.")
    return _pool(sources, source_names), _pool(sources, target_names), notes


def _values(part: Part) -> np.ndarray:
    """(n,) the domain of each row; a file without a domain column is a domain itself."""
    if part.domain_column is None:
        return np.array([part.rows.name])
    return part.rows.metadata[part.domain_column]


def _domains(parts: list[Part]) -> list[str]:
    """The distinct domains, in order of appearance."""
    spellings: dict[str, str] = {}
    for part in parts:
        for name in dict.fromkeys(_values(part).tolist()):
            spellings.setdefault(fold(name), name)
    return list(spellings.values())


def _chosen(parts: list[Part], options: ReadOptions, option: str) -> list[str]:
    found = {fold(name): name for name in _domains(parts)}
    if getattr(options, option) == EVERY:
        return list(found.values())
    chosen = [fold(canonical(name)) for name in getattr(options, option)]
    if unknown := [name for name in chosen if name not in found]:
        known = list(found.values())
        raise ChoiceNeededError(
            f"{parts[0].file} has no domain {listing(unknown)}. "
            f"Its domains are {listing(known, 20)}.",
            option,
            known,
        )
    return [found[name] for name in chosen]


def _choose(
    parts: list[Part], found: list[str], options: ReadOptions
) -> tuple[list[str], list[str]]:
    source, target = (_chosen(parts, options, f"{side}_domains") for side in ("source", "target"))
    if both := [name for name in source if name in target]:
        raise InputError(f"{listing(both)} cannot be both source and target.")
    if source or target:
        rest = [name for name in found if name and name not in source + target]
        if not source and not rest:
            raise InputError("Every domain is in the target, which leaves none for the source.")
        return source or rest, target or rest
    if any(part.domain_column is None for part in parts):
        return [], []
    return _recognise(parts, found)


def _recognise(parts: list[Part], found: list[str]) -> tuple[list[str], list[str]]:
    """By the domains' names; or, of just two, the labelled or else the first is the source."""
    source, target = (
        [name for name in found if _side_named(name) == side] for side in ("source", "target")
    )
    strays = [name for name in found if name not in source + target]
    if source and target and not strays:
        return source, target
    if (source and target) or ("" in found and len(found) == 3):
        odd = listing([name or "(blank)" for name in strays if source or not name])
        raise ChoiceNeededError(
            f"{parts[0].file}: some rows have the domain {odd}, which is neither source nor "
            "target. Correct them, or choose the domains of each side.",
            "source_domains",
            [name for name in found if name],
        )
    if len(found) != 2 or "" in found:
        return [], []
    if all(name.isdecimal() for name in found):
        found = sorted(found, key=class_order)
    first, second = sorted(
        found, key=lambda name: (name in target, name not in source, not _is_labelled(parts, name))
    )
    return [first], [second]


def _side_named(domain: str) -> str | None:
    words = key(domain)
    return next((side for side in ("source", "target") if side in words.split()), SIDES.get(words))


def _is_labelled(parts: list[Part], name: str) -> bool:
    return any(
        not np.isin(part.rows.labels[_among(part, [name])], (UNLABELLED, "-1")).all()
        for part in parts
        if part.rows.labels is not None
    )


def _among(part: Part, names: Sequence[str]) -> np.ndarray:
    values, wanted = _values(part), set(map(fold, names))
    spellings = [name for name in set(values.tolist()) if fold(name) in wanted]
    return np.broadcast_to(np.isin(values, spellings), len(part.rows))


def _pool(parts: list[Part], names: list[str]) -> Domain:
    """The rows of the named domains, or all rows if none is named."""
    pieces = [
        (part.file, take_rows(part.rows, _among(part, names)) if names else part.rows)
        for part in parts
    ]
    pieces = [piece for piece in pieces if len(piece[1])] or pieces[:1]
    domains = [rows for _, rows in pieces]
    name = " + ".join(dict.fromkeys(rows.name for rows in domains))
    if names and parts[0].domain_column:
        name = f"{name} ({' + '.join(names)})"
    if len(domains) == 1:
        return replace(domains[0], name=name)

    def joined(columns: list[np.ndarray | None]) -> np.ndarray:
        filled = [
            np.full(len(rows), "") if values is None else values
            for rows, values in zip(domains, columns, strict=True)
        ]
        return np.concatenate(filled)  # numbers become text if any part is text

    keys = dict.fromkeys(column for rows in domains for column in rows.metadata)
    metadata = {column: joined([rows.metadata.get(column) for rows in domains]) for column in keys}
    origin = "file of origin" if "file" in metadata else "file"
    metadata[origin] = np.concatenate([np.full(len(rows), file) for file, rows in pieces])
    has_ids = any(rows.ids is not None for rows in domains)
    return Domain(
        name=name,
        features=np.concatenate([rows.features for rows in domains]),
        labels=joined([rows.labels for rows in domains]),
        ids=joined([rows.row_ids for rows in domains]) if has_ids else None,
        feature_names=domains[0].feature_names,
        metadata=metadata,
    )
