"""Applying a saved model to rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd

from vardass_engine.data.domain import PIXELS, Dataset, Domain, Embedding
from vardass_engine.data.files.options import EVERY, ReadOptions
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
    side: str,
    options: ReadOptions,
    device: str,
    progress: Callable[[str, float], None],
) -> Dataset:
    """New rows as one set in the files' order, read as the model's own rows were.

    If `options` names domains, only those of `side` are kept.
    """
    embedding = model.embedding
    if model.architecture.takes_images:  # it needs the same crops, but no frozen backbone
        pixels = embedding.image_size if embedding else model.architecture.inputs
        embedding = Embedding(PIXELS, pixels)
    has_choice = options.source_domains or options.target_domains
    dataset = load_dataset(
        files,
        options=options if has_choice else replace(options, source_domains=EVERY),
        embedding=embedding,
        device=device,
        progress=progress,
        min_rows=1,
        expected=model.feature_names or model.architecture.inputs,
    )
    if has_choice:
        return replace(dataset, source=dataset.domains.get(side, dataset.source), target=None)
    names = dataset.domain_names
    if len(names) > 1 and model.preparation and model.preparation.standardise == "per-domain":
        raise ChoiceNeededError(
            "This model scales source and target rows differently, and these rows are from "
            f"several domains. Say which are the {side}'s.",
            f"{side}_domains",
            names,
        )
    return dataset
