"""What a dataset needs before it can be trained on. Checking it does not load torch."""

import numpy as np

from vardass_engine.data.domain import UNLABELLED, Dataset, Domain
from vardass_engine.errors import InputError
from vardass_engine.models.architecture import MLP, SMALL_CNN
from vardass_engine.training.config import BACKBONE


def target_to_adapt_to(dataset: Dataset) -> Domain:
    """The dataset's target, or a refusal that says why it cannot be trained on."""
    source, target = dataset.source, dataset.target
    if target is None:
        raise InputError(
            "Training needs a target domain. Add a target file, or say which values of the "
            "domain column are the source and which the target."
        )
    if source.labels is None:
        raise InputError("Training needs source labels. Name their column, or add a file of them.")
    if missing := np.count_nonzero(source.labels == UNLABELLED):
        raise InputError(f"Every source row needs a label, and {missing:,} have none.")
    if len(source.classes) < 2:
        raise InputError(
            f"The source has one class only ({source.classes[0]!r}); training needs at least two."
        )
    widths = source.features.shape[1], target.features.shape[1]
    if widths[0] != widths[1]:
        raise InputError("The source has {:,} features and the target has {:,}.".format(*widths))
    return target


def networks_for(dataset: Dataset) -> tuple[str, ...]:
    if dataset.source.images is None:
        return (MLP,)
    return (MLP, SMALL_CNN, BACKBONE) if dataset.frozen_backbone else (MLP, SMALL_CNN)


def require_inputs_for(network: str, dataset: Dataset) -> None:
    if network in networks_for(dataset):
        return
    if dataset.source.images is None:
        raise InputError(f"The {network} network takes images, and this data has none.")
    raise InputError("Only images that were loaded with a backbone can fine-tune one.")


def can_train(dataset: Dataset) -> bool:
    try:
        return target_to_adapt_to(dataset) is not None
    except InputError:
        return False
