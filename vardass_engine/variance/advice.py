"""A plain recommendation. It speaks of minibatch noise, which is all that was measured."""

import math
from dataclasses import dataclass
from typing import Literal

from vardass_engine.sampling import BASELINE, STRATIFIED
from vardass_engine.variance.curves import VarianceCurves
from vardass_engine.variance.gradients import GradientErrors

# Gains are uniform's mean squared error over the sampler's.
SMALL_GAIN = 1.2  # below it, a batch one fifth larger does as much, with no strata to rebuild
CLEAR_GAIN = 2.0  # worth a batch twice the size, and so twice the work of every step
# A gradient this close to the full one is within 6° of it, which leaves little to correct.
QUIET_GRADIENT = 0.1

Level = Literal["none", "modest", "clear"]

HEADLINES: dict[Level, str] = {
    "none": "Stratifying will not help here.",
    "modest": "Stratifying removes some of the noise here, and is worth a trial.",
    "clear": "Stratifying removes at least half of the noise here.",
}
CAVEAT = "Less noise does not guarantee better accuracy; only a training comparison measures that."
UNTRAINED_CAVEAT = (
    "The loss acts on a network's features, where the gain is often larger than on raw inputs. "
    "Repeat this on trained features before you decide."
)


@dataclass(frozen=True)
class Advice:
    level: Level
    sampler: str  # the one to use
    reasons: tuple[str, ...]  # what was measured, as sentences
    caveat: str

    @property
    def headline(self) -> str:
        return HEADLINES[self.level]


def recommend(
    curves: VarianceCurves,
    size: int,
    gradients: GradientErrors | None = None,
    *,
    trained: bool = True,
) -> Advice:
    """Judge stratified sampling at batch `size`, by the smaller of two gains.

    Args:
        gradients: measured at the same batch size.
        trained: False if the features are raw inputs.
    """
    sampler = STRATIFIED
    gain = curves.gain(sampler, size)
    reasons = [curves.sentence(sampler, size)]
    if curves.variance[BASELINE][curves.sizes.index(size)] > 0:
        share = f"A {sampler} batch has {_share(gain)} of a uniform batch's variance"
        best = curves.best(size)
        if size > 1 and (least := _share(curves.gain(best, size))) != _share(gain):
            share += f", and {best} gets that to {least}"
        reasons.append(f"{share}.")
    if gradients is not None:
        gradient_gain, reason = _gradient_gain(gradients, sampler)
        gain = min(gain, gradient_gain)
        reasons.append(reason)
    level: Level = "none" if gain < SMALL_GAIN else "modest" if gain < CLEAR_GAIN else "clear"
    caveat = CAVEAT if trained or level == "clear" else f"{UNTRAINED_CAVEAT} {CAVEAT}"
    return Advice(level, BASELINE if level == "none" else sampler, tuple(reasons), caveat)


def _share(gain: float) -> str:
    return "under 1%" if gain > 100 else f"{1 / gain:.0%}"


def _gradient_gain(gradients: GradientErrors, sampler: str) -> tuple[float, str]:
    uniform, own = (gradients.discrepancy[name].relative_error for name in (BASELINE, sampler))
    if math.isnan(uniform):
        return math.inf, "The full-data gradient is zero, so its relative error says nothing."
    if uniform < QUIET_GRADIENT:
        return 1.0, f"A uniform batch's gradient is already within {uniform:.1%} of the full one."
    reason = (
        f"The relative error of the discrepancy's gradient is {own:.2f}, "
        f"against {uniform:.2f} with uniform batches."
    )
    return (uniform / own) ** 2 if own > 0 else math.inf, reason
