"""Opening a file from `torch.save`, which may run no code and claim no more than fits."""

import math
import warnings
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import torch

from vardass_engine import limits

_ITEM_BYTES = 8  # in a list
_NAME_BYTES = 1000  # what a named array costs apart from its values


def load_torch_file(path: Path) -> Any:
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    if is_zip:
        with ZipFile(path) as archive:
            limits.require_memory(path.name, limits.unpacked_size(path.name, archive))
    # Bad indices would write outside the dense copy. Newer releases warn that they check.
    with torch.sparse.check_sparse_tensor_invariants(), warnings.catch_warnings(action="ignore"):
        content = torch.load(path, map_location="cpu", weights_only=True)
    limits.require_memory(path.name, _dense_size(content, {}))
    return content


def _dense_size(value: Any, known: dict[int, int]) -> int:
    """A tensor may be sparse or broadcast, and one list may stand in many places."""
    if isinstance(value, torch.Tensor):
        return math.prod(value.shape) * value.element_size()
    if not isinstance(value, dict | list | tuple):
        return 0
    if id(value) not in known:
        items, each = (
            (value.values(), _NAME_BYTES) if isinstance(value, dict) else (value, _ITEM_BYTES)
        )
        known[id(value)] = sum(each + _dense_size(item, known) for item in items)
    return known[id(value)]
