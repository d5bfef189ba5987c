"""A model as one safetensors file: its tensors, and a JSON description in the metadata."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vardass_engine.data.domain import Embedding
from vardass_engine.data.preparation import Preparation
from vardass_engine.errors import InputError
from vardass_engine.models.architecture import MLP, Architecture
from vardass_engine.models.claims import require_borne_out
from vardass_engine.models.image_stack import make_stack
from vardass_engine.models.weights import Weights, read_weights, write_weights
from vardass_engine.sampling.base import SIDES
from vardass_engine.training.model import Model

FORMAT = 1
_KEY = "vardass"


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    tensors, preparation = dict(model.weights), model.preparation
    if preparation is not None:
        for side in SIDES:
            tensors[f"preparation.{side}.shift"] = torch.from_numpy(preparation.shifts[side])
            tensors[f"preparation.{side}.factor"] = torch.from_numpy(preparation.factors[side])
    description = {
        "format": FORMAT,
        "architecture": asdict(model.architecture),
        "classes": model.classes,
        "feature_names": model.feature_names,
        "standardise": preparation and preparation.standardise,
        "row_norm": preparation and preparation.row_norm,
        "embedding": model.embedding and asdict(model.embedding),
    }
    write_weights(Path(path), tensors, {_KEY: json.dumps(description)})


def load_model(path: str | os.PathLike[str]) -> Model:
    """An exported model, or a bare state dict of the MLP's three layers."""
    path = Path(path)
    tensors, metadata = read_weights(path)
    try:
        if _KEY in metadata:
            model = _described(tensors, json.loads(metadata[_KEY]))
        else:
            model = _bare(tensors)
        _check_tensors(model)
        _check_description(model)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path.name} is not an exported model, nor a state dict of three linear layers named "
            "hidden, bottleneck and classifier. A backbone's weights are given with the images."
        ) from error
    return model


def _described(tensors: Weights, about: dict[str, Any]) -> Model:
    if about["format"] > FORMAT:
        raise InputError("This model was saved by a later release of VaRDASS. Upgrade to open it.")
    preparation = None
    if about["row_norm"] is not None:
        shifts, factors = (
            {side: tensors.pop(f"preparation.{side}.{part}").numpy() for side in SIDES}
            for part in ("shift", "factor")
        )
        preparation = Preparation(about["standardise"], about["row_norm"], shifts, factors)
    return Model(
        Architecture(**about["architecture"]),
        tensors,
        about["classes"] and tuple(about["classes"]),
        about["feature_names"] and tuple(about["feature_names"]),
        preparation,
        about["embedding"] and Embedding(**about["embedding"]),
    )


def _bare(tensors: Weights) -> Model:
    hidden, inputs = tensors["hidden.weight"].shape
    classes, bottleneck = tensors["classifier.weight"].shape
    return Model(Architecture(MLP, inputs, hidden, bottleneck, classes), tensors)


def _check_tensors(model: Model) -> None:
    """An extra tensor is a layer that would be skipped, which would give wrong predictions."""
    require_borne_out(model.architecture, model.weights)
    expected = make_stack(model.architecture, [0]).weights_of(0)
    shapes = [{name: v.shape for name, v in each.items()} for each in (expected, model.weights)]
    if shapes[0] != shapes[1]:
        raise ValueError("the tensors do not fit the architecture")
    if not all(values.isfinite().all() for values in model.weights.values()):
        raise InputError("The model's weights hold NaN or infinite values.")


def _check_description(model: Model) -> None:
    """Names and scales that do not fit would mislabel predictions, or fail only once in use."""
    shape, preparation = model.architecture, model.preparation
    for names, count in ((model.classes, shape.classes), (model.feature_names, shape.inputs)):
        if names and not (len(names) == count and all(isinstance(name, str) for name in names)):
            raise ValueError("the names do not fit the architecture")
    scales = [*preparation.shifts.values(), *preparation.factors.values()] if preparation else []
    if not all(own.shape == (shape.inputs,) and np.isfinite(own).all() for own in scales):
        raise ValueError("the preparation does not fit the architecture")
