"""Data that a Python caller already holds as arrays."""

from typing import Any

import numpy as np

from vardass_engine.data.domain import Dataset, Domain
from vardass_engine.data.files.labels import canonical, harmonise
from vardass_engine.data.files.matching import match_features
from vardass_engine.errors import InputError


def make_dataset(
    source: Any, target: Any = None, *, source_labels: Any = None, target_labels: Any = None
) -> Dataset:
    """From `(n, d)` arrays, tensors or data frames, and `(n,)` labels.

    Data frames' columns are matched by name. A target label of −1 is missing.
    """
    first, second = make_domain("source", source, source_labels), None
    if target is not None:
        second = make_domain("target", target, target_labels)
        second = match_features(second, first.feature_names, first.features.shape[1])
    return harmonise(Dataset(first, second))


def make_domain(name: str, features: Any, labels: Any = None) -> Domain:
    names = tuple(map(str, features.columns)) if hasattr(features, "columns") else None
    try:
        values = _as_array(features)
        values = values if values.dtype.kind in "biuf" else values.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {name} must hold only numbers.") from error
    if values.ndim != 2 or values.size == 0:
        raise InputError(f"The {name} must be a matrix of rows × features.")
    if not np.isfinite(values).all():
        raise InputError(f"The {name} holds NaN or infinite values.")
    if labels is None:
        return Domain(name, values, feature_names=names)
    labels = _as_array(labels)
    if labels.shape != (len(values),):
        raise InputError(f"The {name} needs {len(values):,} labels, one for each row.")
    if labels.dtype.kind in "biuf" and (values == labels[:, None]).all(0).any():
        raise InputError(f"One of the {name}'s features equals its labels. Leave that column out.")
    return Domain(name, values, np.array([*map(canonical, labels.tolist())]), feature_names=names)


def _as_array(values: Any) -> np.ndarray:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
