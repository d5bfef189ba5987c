"""The data as it was read, before any preparation."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

UNLABELLED = ""
PIXELS = "pixels"

Role = Literal["feature", "label", "domain", "id", "metadata", "ignored"]


@dataclass(frozen=True)
class Column:
    """What a file's column or array was taken to be, and why."""

    name: str
    role: Role
    reason: str = ""


@dataclass(frozen=True)
class Embedding:
    """How images became features."""

    backbone: str  # a timm name, or PIXELS
    image_size: int  # the side at which they entered it
    weights: str | None = None  # the key of stored local weights; else the pretrained ones


@dataclass(frozen=True, eq=False)
class Domain:
    """The rows of one side. No array holds Python objects, so none ever needs pickling."""

    name: str
    features: np.ndarray  # (n, d) finite numbers, in the file's own type
    labels: np.ndarray | None = None  # (n,) str; UNLABELLED where one is missing
    ids: np.ndarray | None = None  # (n,) str
    feature_names: tuple[str, ...] | None = None
    metadata: dict[str, np.ndarray] = field(default_factory=dict)  # each (n,), str or numeric
    images: np.ndarray | None = None  # (n, side, side, 1 or 3) uint8

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def classes(self) -> list[str]:
        """The distinct labels: numbers by value, then text."""
        if self.labels is None:
            return []
        return sorted(set(self.labels.tolist()) - {UNLABELLED}, key=class_order)

    def class_numbers(self, classes: list[str]) -> np.ndarray:
        """Each row's position in `classes`, or −1 where its label is missing or not among them."""
        if self.labels is None:
            return np.full(len(self), -1)
        positions = {name: number for number, name in enumerate(classes)}
        names, rows = np.unique(self.labels, return_inverse=True)
        return np.array([positions.get(name, -1) for name in names.tolist()])[rows]

    @cached_property
    def row_ids(self) -> np.ndarray:
        """The file's own ids, or else row numbers from 1."""
        return np.arange(1, len(self) + 1).astype(str) if self.ids is None else self.ids


@dataclass(frozen=True, eq=False)
class Dataset:
    """A source and, unless one set is explored alone, a target with the same features."""

    source: Domain
    target: Domain | None = None
    columns: tuple[Column, ...] = ()
    notes: tuple[str, ...] = ()  # what reading decided or changed, as plain sentences
    embedding: Embedding | None = None

    @property
    def domains(self) -> dict[str, Domain]:
        sides = {"source": self.source, "target": self.target}
        return {side: domain for side, domain in sides.items() if domain is not None}

    @property
    def domain_names(self) -> tuple[str, ...]:
        """The values of the files' own domain column, if they have one."""
        column = next((column.name for column in self.columns if column.role == "domain"), "domain")
        values = [d.metadata[column] for d in self.domains.values() if column in d.metadata]
        return tuple(sorted({name for own in values for name in own.tolist()}))

    @property
    def frozen_backbone(self) -> str | None:
        """The network whose outputs the features are, if they came from one."""
        backbone = self.embedding.backbone if self.embedding else PIXELS
        return None if backbone == PIXELS else backbone

    @property
    def name(self) -> str:
        if self.target is not None and self.source.name == self.target.name:
            return f"{self.source.name} (source) → {self.target.name} (target)"
        return " → ".join(domain.name for domain in self.domains.values())


def class_order(label: str) -> tuple[bool, int, str]:
    is_number = label.removeprefix("-").isdecimal()
    return not is_number, int(label) if is_number else 0, label
