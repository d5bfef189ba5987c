"""What a page or a terminal says of figures that rest on samples of the rows."""

import numpy as np

from vardass_engine.variance.curves import VarianceCurves
from vardass_engine.variance.estimates import BatchEstimates
from vardass_engine.variance.gradients import GradientErrors


def of_curves(curves: VarianceCurves, exact_rows: int) -> str:
    if curves.sampled_rows is None:
        return ""
    worst = [
        f"{_share(curves.standard_error[name], values)} for {name}"
        for name, values in curves.variance.items()
    ]
    return (
        f"Above {exact_rows:,} rows a domain, variances are estimated from samples. "
        f"Their standard errors are at most {', '.join(worst[:-1])} and {worst[-1]}."
    )


def full_value(estimates: BatchEstimates) -> str:
    error = f" (estimated, standard error {estimates.full_value_error:.2g})"
    return f"{estimates.full_value:.4g}{error if estimates.sampled_rows else ''}"


def of_gradients(errors: GradientErrors) -> str:
    if errors.sampled_rows is None:
        return ""
    return (
        f"The discrepancy's full gradient is estimated from about {errors.sampled_rows:,} rows a "
        f"domain, and has a relative error of about {errors.sampling_error:.2g} itself."
    )


def _share(errors: np.ndarray, values: np.ndarray) -> str:
    """The largest error as a share of its value. An estimate that was floored at 0 has 100%."""
    shares = np.divide(errors, values, out=np.sign(errors), where=values > 0)
    return f"{shares.max():.1%}"
