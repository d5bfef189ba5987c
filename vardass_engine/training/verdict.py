"""The judgement at the end of a comparison, and the sentences that state it."""

from dataclasses import asdict, astuple, dataclass, field, fields, replace
from itertools import groupby
from typing import Any, Self

from vardass_engine.sampling import BASELINE
from vardass_engine.training.controls import DOUBLED_BATCH, LARGE_DISCREPANCY, SOURCE_ONLY


@dataclass(frozen=True)
class Difference:
    """A difference in accuracy and its 95% interval, as fractions."""

    mean: float
    low: float
    high: float

    @property
    def outcome(self) -> str:
        return "helps" if self.low > 0 else "hurts" if self.high < 0 else "inconclusive"

    @property
    def points(self) -> list[str]:
        """The mean, low and high, as signed percentage points."""
        return [f"{100 * share:+.1f}".replace("-", "−") for share in astuple(self)]

    @property
    def brief(self) -> str:
        """For a table."""
        return "{} ({} to {})".format(*self.points)

    def __str__(self) -> str:
        return "{} points (95% interval {} to {})".format(*self.points)


@dataclass(frozen=True)
class Divergence:
    """Models of one arm whose loss exploded, or whose features stopped being finite."""

    arm: str
    seeds: list[int]
    step: int  # the first one at which it showed
    cause: str  # the likeliest

    def __str__(self) -> str:
        return self.shared_with([self.arm])

    def shared_with(self, arms: list[str]) -> str:
        """One sentence for all the `arms` to which the same happened."""
        which = f"seed{'s' * (len(self.seeds) > 1)} {', '.join(map(str, self.seeds))}"
        when = f"at step {self.step:,} ({which})"
        return f"The {naming(arms)} diverged {when}. Most likely {self.cause}."


def naming(arms: list[str]) -> str:
    *others, last = arms
    return f"{', '.join(others)} and {last} arms" if others else f"{last} arm"


@dataclass(frozen=True)
class Verdict:
    sampler: str
    baseline: str
    difference: Difference | None  # the sampler's accuracy minus the baseline's
    over_source_only: Difference | None
    withheld: str | None  # why there is no verdict on accuracy
    seeds: int
    test_rows: int
    held_out: bool
    continued: bool  # from a trained model, and not from new weights
    variance_ratio: float | None  # the sampler's estimator variance over uniform's
    time_ratio: float  # its training time over the baseline's, rebuilds included
    others: dict[str, Difference] = field(default_factory=dict)  # any more arms, less the baseline
    diverged: list[Divergence] = field(default_factory=list)  # such an arm is compared with none

    @property
    def outcome(self) -> str | None:
        """One of helps, hurts and inconclusive, or None where the verdict is withheld."""
        return self.difference.outcome if self.difference else None

    @property
    def leads(self) -> dict[str, Difference]:
        """Each adapting arm's accuracy minus the baseline's."""
        return {self.sampler: self.difference, **self.others} if self.difference else {}

    @property
    def headline(self) -> str:
        if self.difference is None:
            return f"No verdict on accuracy: {self.withheld}."
        if self.outcome == "inconclusive":
            return f"Inconclusive: {self.sampler} against {self.baseline} is {self.difference}."
        subject = f"{self.sampler.capitalize()} sampling".replace("Dpp", "DPP")
        if self.baseline == SOURCE_ONLY:  # the gain is then not the sampler's alone
            subject = f"Adapting with {self.sampler} batches"
        return f"{subject} {self.outcome}: {self.difference} against {self.baseline}."

    @property
    def details(self) -> list[str]:
        alike = groupby(self.diverged, lambda own: replace(own, arm=""))
        sentences = [what.shared_with([own.arm for own in arms]) for what, arms in alike]
        if self.difference is not None:
            rows = "held-out target rows" if self.held_out else "target rows seen in training"
            sentences.append(
                f"The interval covers {self.seeds} seeds and {self.test_rows:,} {rows}."
            )
            if self.baseline != SOURCE_ONLY and self.over_source_only is not None:
                warning = "Not adapting did better. " * (self.over_source_only.outcome == "hurts")
                sentences.append(f"{warning}Against source-only it is {self.over_source_only}.")
        if self.baseline == BASELINE:
            sentences += self._on_noise()
        if self.continued:
            sentences.append(
                "Every arm, source-only too, continued from a trained model that may have seen "
                "the scored rows."
            )
        if self.variance_ratio is not None:
            sentences.append(f"Estimator variance was {self.variance_ratio:.0%} of uniform's.")
        cost = f"{self.time_ratio:.1f}× the time of {self.baseline}"
        return [*sentences, f"Training took {cost}, rebuilds included."]

    def _on_noise(self) -> list[str]:
        """What the least noisy control says, if one was trained."""
        for control in (LARGE_DISCREPANCY, DOUBLED_BATCH):
            if difference := self.others.get(control):
                effect = difference.outcome.replace("inconclusive", "has no clear effect")
                return [f"Less noise alone {effect}: {control} is {difference} against uniform."]
        return []

    def to_json(self) -> dict[str, Any]:
        summary = " ".join([self.headline, *self.details])
        return {"outcome": self.outcome, "summary": summary, **asdict(self)}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        values = {own.name: saved[own.name] for own in fields(cls) if own.name in saved}
        values["others"] = {arm: Difference(**own) for arm, own in saved.get("others", {}).items()}
        values["diverged"] = [Divergence(**own) for own in saved.get("diverged", [])]
        for name in ("difference", "over_source_only"):
            values[name] = values[name] and Difference(**values[name])
        return cls(**values)
