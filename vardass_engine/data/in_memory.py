"""Data that a Python caller already holds as arrays."""

from typing import Any

import numpy as np

from vardass_engine.data.domain import Dataset, Domain
from vardass_engine.data.files.labels import canonical, harmonise
from vardass_engine.errors import InputError


def make_dataset(
    source: Any, target: Any = None, *, source_labels: Any = None, target_labels: Any = None
) -> Dataset:
    """From `(n, d)` arrays or CPU tensors, and `(n,)` labels. A target label of −1 is missing."""
    second = None if target is None else make_domain("target", target, target_labels)
    return harmonise(Dataset(make_domain("source", source, source_labels), second))


def make_domain(name: str, features: Any, labels: Any = None) -> Domain:
    names = tuple(map(str, features.columns)) if hasattr(features, "columns") else None
    features = np.asarray(features)
    if features.ndim != 2 or features.size == 0 or features.dtype.kind not in "biuf":
        raise InputError(f"The {name} must be a matrix of numbers, rows × features.")
    if not np.isfinite(features).all():
        raise InputError(f"The {name} holds NaN or infinite values.")
    if labels is not None:
        if np.shape(labels) != (len(features),):
            raise InputError(f"The {name} needs {len(features):,} labels, one for each row.")
        labels = np.array([canonical(label) for label in np.asarray(labels).tolist()])
    return Domain(name, features, labels, feature_names=names)
