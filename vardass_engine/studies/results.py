"""What a sweep has found so far: a table of its finished runs, and a value for each arm."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from vardass_engine.studies import findings
from vardass_engine.studies.choice import Choice, choose
from vardass_engine.studies.point import Point
from vardass_engine.studies.validation import FIELDS, saved_scores
from vardass_engine.training.verdict import Difference

if TYPE_CHECKING:
    from vardass_engine.studies.record import Sweep

TIME_ALLOWANCE = 1.02  # so that arms of equal cost all reach their last step
COLUMNS = {
    "value": float,
    "arm": str,
    "seed": int,
    "score": float,  # without target labels; higher is better
    "collapsed": "boolean",
    "step": int,  # the last
    "accuracy": float,
    "seconds": float,  # the arm's, for all of its seeds and with its rebuilds
    "equal_time_step": "Int64",
    "equal_time_accuracy": float,
    "run": str,
}


@dataclass(frozen=True, eq=False)
class Results:
    sweep: "Sweep"
    live: bool
    points: list[Point]
    table: pd.DataFrame  # a row for each finished value, arm and seed
    equal_seconds: float | None  # about the time in which the quickest arm of any run finished

    @cached_property
    def choices(self) -> dict[str, Choice]:
        """For each arm that adapts."""
        return choose(self.table)

    @cached_property
    def difference(self) -> Difference | None:
        """The candidate's accuracy minus the baseline's, each at its own label-free choice."""
        config, runs = self.sweep.config, {point.value: point.run for point in self.points}
        chosen = {arm: choice.value for arm, choice in self.choices.items()}
        own = chosen.get(config.candidate)
        values = own, chosen.get(config.baseline, own)  # source-only has no choice to make
        candidate, baseline = (None if value is None else runs[value] for value in values)
        if self.live or not (candidate and baseline):
            return None

        from vardass_engine.studies.tuned import tuned_difference

        return tuned_difference(candidate, baseline)

    @property
    def headline(self) -> str:
        return findings.headline(self)

    @property
    def details(self) -> list[str]:
        return [*findings.details(self), *findings.gaps(self), *findings.cautions(self)]

    @property
    def labelled(self) -> bool:
        return bool(self.table["accuracy"].notna().any())

    def by_arm(self) -> pd.DataFrame:
        """The choices as a table, without the columns that cannot be known."""
        choices = [{"arm": arm, **asdict(choice)} for arm, choice in self.choices.items()]
        return pd.DataFrame(choices).dropna(axis=1, how="all")

    def export(self) -> pd.DataFrame:
        """The table, with its setting named and the rows of each choice marked."""
        table = self.table.copy()
        table.insert(0, "setting", self.sweep.swept.name.rstrip("_"))
        for column, field in (("chosen", "value"), ("oracle", "oracle_value")):
            values = {arm: getattr(choice, field) for arm, choice in self.choices.items()}
            table[column] = table["value"] == table["arm"].map(values)
        return table

    def to_json(self) -> dict[str, Any]:
        rows = self.table.astype(object).where(self.table.notna(), None)
        return {
            "sweep": str(self.sweep.folder),
            "setting": self.sweep.swept.name.rstrip("_"),
            "values": [
                {"value": p.value, "state": p.state, "run": p.run and p.run.name, "error": p.error}
                for p in self.points
            ],
            "choices": {arm: asdict(choice) for arm, choice in self.choices.items()},
            "difference": self.difference and asdict(self.difference),
            "summary": " ".join([self.headline, *self.details]),
            "equal_seconds": self.equal_seconds,
            "rows": rows.to_dict("records"),
        }


def empty_table() -> pd.DataFrame:
    return pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)


def read_results(sweep: "Sweep") -> Results:
    """Only runs that reached their last step count, since a shorter one is not comparable."""
    live, points = sweep.is_live, sweep.points()
    logs = [_log(sweep, point) for point in points if point.state == "finished"]
    if not logs:
        return Results(sweep, live, points, empty_table(), None)
    log, keys = pd.concat(logs, ignore_index=True), ["value", "arm", "seed"]
    clock, ends = log["seconds"], log["step"] == sweep.config.steps
    if sweep.swept.is_free:  # its runs then differ in time only by what else the machine did
        clock = log.groupby(["arm", "step"])["seconds"].transform("median")
    equal_seconds = TIME_ALLOWANCE * float(clock[ends].min())
    # Step 0 is left out: an arm with no later log in time has no result, not a chance one.
    in_time = log[(clock <= equal_seconds) & (log["step"] > 0)]
    reached = in_time.drop_duplicates(keys, keep="last").set_index(keys)[["step", "accuracy"]]
    table = log[ends].join(reached.add_prefix("equal_time_"), on=keys).reset_index(drop=True)
    kinds = COLUMNS | {"value": int if sweep.swept.whole else float}
    return Results(sweep, live, points, table[list(COLUMNS)].astype(kinds), equal_seconds)


def _log(sweep: "Sweep", point: Point) -> pd.DataFrame:
    assert point.run is not None
    log = point.run.metrics().assign(value=point.value, run=point.run.name)
    scores = pd.DataFrame(saved_scores(sweep, point.run), columns=FIELDS)
    log = log.merge(scores, how="left", on=["arm", "seed"])
    # The seeds that survived would flatter a value at which others diverged.
    log.loc[~log["arm"].isin(point.run.sound_arms), ["score", "accuracy"]] = float("nan")
    return log
