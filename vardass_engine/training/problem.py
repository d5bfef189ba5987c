"""What training may see, kept apart from the target labels that only scoring may see."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vardass_engine.data.domain import Dataset
from vardass_engine.data.preparation import Preparation
from vardass_engine.data.split import Split
from vardass_engine.tensors import resolve_device
from vardass_engine.training.config import Config
from vardass_engine.training.requirements import target_to_adapt_to


@dataclass(frozen=True, eq=False)
class Problem:
    """Prepared inputs on the device. Nothing in here depends on a target label."""

    source: Tensor  # (n_s, ...)
    source_classes: Tensor  # (n_s,) positions in `classes`
    target: Tensor  # (n_t, ...), the training rows
    test: Tensor  # the rows that are scored
    classes: list[str]
    preparation: Preparation


def make_problem(dataset: Dataset, split: Split, config: Config) -> Problem:
    source, target = dataset.source, target_to_adapt_to(dataset)
    device = resolve_device(config.device)
    target_rows = target.features[split.train]
    preparation = Preparation.fit(
        {"source": source.features, "target": target_rows}, config.standardise, config.row_norm
    )

    def on_device(rows: np.ndarray, side: str) -> Tensor:
        return torch.from_numpy(preparation.apply(rows, side)).to(device)

    classes = source.classes
    return Problem(
        source=on_device(source.features, "source"),
        source_classes=torch.from_numpy(source.class_numbers(classes)).to(device),
        target=on_device(target_rows, "target"),
        test=on_device(target.features[split.test], "target"),
        classes=classes,
        preparation=preparation,
    )
