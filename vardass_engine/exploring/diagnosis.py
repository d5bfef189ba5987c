"""The variance lab's measurements of a view, as tables for a page or a terminal."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from vardass_engine.data.domain import Dataset
from vardass_engine.discrepancy import Discrepancy
from vardass_engine.models.stack import ALL
from vardass_engine.sampling import DIAGNOSED
from vardass_engine.tensors import resolve_device
from vardass_engine.training.model import Model
from vardass_engine.variance.curves import VarianceCurves
from vardass_engine.variance.domains import Domains
from vardass_engine.variance.estimates import BatchEstimates
from vardass_engine.variance.gradients import GradientErrors, gradient_errors

BATCH_SIZES = (4, 8, 16, 32, 64, 128)


def curves_around(
    domains: Domains, k: int, samplers: Sequence[str], progress: Callable[[str, float], object]
) -> VarianceCurves:
    """At `k`, and at each usual batch size that is smaller than the larger domain."""
    rows = max(map(len, domains.features))
    sizes = [k, *(size for size in BATCH_SIZES if size < rows)]
    return VarianceCurves.measure(domains, sizes, samplers, progress)


def model_gradient_errors(
    model: Model,
    dataset: Dataset,
    k: int,
    discrepancy: Discrepancy,
    method: str,
    device: str = "auto",
    samplers: Sequence[str] = DIAGNOSED,
) -> GradientErrors:
    model = model.for_dataset(dataset)
    network, place = model.network(device), resolve_device(device)
    source, target = (model.inputs(d, side).to(place) for side, d in dataset.domains.items())
    return gradient_errors(
        lambda rows: network(rows[None])[0],
        lambda features: network.classifier(features[None], ALL)[0],
        list(network.parameters()),
        source,
        target,
        dataset.source.class_numbers(list(model.class_names)),
        discrepancy,
        k,
        method=method,
        samplers=samplers,
    )


def curve_table(curves: VarianceCurves) -> pd.DataFrame:
    columns = {
        "variance": curves.variance,
        "standard_error": curves.standard_error,
        "equivalent_size": curves.equivalent,
    }
    rows = [
        (sampler, size, *(values[sampler][at] for values in columns.values()))
        for sampler in curves.variance
        for at, size in enumerate(curves.sizes)
    ]
    return pd.DataFrame(rows, columns=["sampler", "batch_size", *columns])


def estimate_table(estimates: BatchEstimates) -> pd.DataFrame:
    rows = [(name, e.bias, e.variance, e.rmse) for name, e in estimates.samplers.items()]
    return pd.DataFrame(rows, columns=["sampler", "bias", "variance", "rmse"])


def gradient_table(errors: GradientErrors) -> pd.DataFrame:
    """A loss whose full gradient is zero has no relative error, and is left out."""
    rows = [
        (loss, sampler, error.relative_error, error.cosine)
        for loss, by_sampler in (("discrepancy", errors.discrepancy), ("task", errors.task))
        for sampler, error in by_sampler.items()
        if np.isfinite(error.relative_error)
    ]
    return pd.DataFrame(rows, columns=["loss", "sampler", "relative_error", "cosine"])
