"""Applying a saved model to rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike

import numpy as np
import pandas as pd

from vardass_engine.data.domain import PIXELS, Dataset, Domain, Embedding
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.in_memory import make_domain
from vardass_engine.data.loading import load_dataset
from vardass_engine.data.rows import row_table
from vardass_engine.errors import ChoiceNeededError, require_known
from vardass_engine.training.model import Model
from vardass_engine.training.model_file import load_model


def predict(
    model: Model | str | PathLike[str],
    rows: Domain | np.ndarray,
    side: str = "target",
    device: str = "auto",
) -> pd.DataFrame:
    """Each row's `id`, `prediction` and `confidence`, beside its label and metadata.

    Args:
        model: a model or its file. Its saved preparation is applied to the rows.
        rows: a loaded domain, whose columns are matched by name, or an `(n, d)` array as read.
        side: whose scaling to use, where the model was standardised per domain.
    """
    require_known("side", side, ("source", "target"))
    model = model if isinstance(model, Model) else load_model(model)
    domain = rows if isinstance(rows, Domain) else make_domain("array", rows)
    _, probabilities = model.apply(domain, side, device)
    names = np.array(model.class_names)[probabilities.argmax(1)]
    return row_table(domain, {"prediction": names, "confidence": probabilities.max(1)})


def load_rows(
    model: Model,
    files: Sequence[str | PathLike[str]],
    options: ReadOptions,
    device: str,
    progress: Callable[[str, float], None],
) -> Dataset:
    """New rows, with the model's own feature columns, or with images treated as its were."""
    embedding = model.embedding
    if model.architecture.takes_images:  # it needs the same crops, but no frozen backbone
        pixels = embedding.image_size if embedding else model.architecture.inputs
        embedding = Embedding(PIXELS, pixels)
    load = partial(
        load_dataset, files, embedding=embedding, device=device, progress=progress, min_rows=1
    )
    if model.feature_names and not options.feature_columns:
        # Naming them keeps a feature that looks like an id or a label from being taken for one.
        try:
            return load(options=replace(options, feature_columns=model.feature_names))
        except ChoiceNeededError as error:
            if error.option != "feature_columns":
                raise
    return load(options=options)
