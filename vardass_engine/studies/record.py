"""A sweep as its folder holds it: a list of ordinary runs, read alike while live and after."""

from typing import TYPE_CHECKING

from vardass_engine.runs.damage import reading, require
from vardass_engine.runs.folder import Run
from vardass_engine.runs.record import Record
from vardass_engine.storage import read_json, write_json
from vardass_engine.studies.grid import SWEPT, Swept
from vardass_engine.studies.point import Point

if TYPE_CHECKING:
    from vardass_engine.studies.results import Results


class Sweep(Record):
    """Each of its runs differs from its `config` in the swept setting only."""

    KIND, FORMAT = "sweep", 1

    def check(self) -> None:
        """Its runs answer for themselves, and its scores can be computed again."""
        super().check()
        with reading(self.description_file):
            names = self._description["runs"]
            require(len(names) <= len(self.values) and all(map(str.strip, names)))

    @property
    def swept(self) -> Swept:
        return SWEPT[self._description["setting"]]

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(self._description["values"])

    @property
    def label(self) -> str:
        span = f"{self.swept.symbol} {min(self.values):g} to {max(self.values):g}"
        return f"{super().label}: {span}, {self.config.discrepancy.upper()}"

    def assign(self, place: int, run: Run) -> None:
        """Name the run of the next value, or a new one for a value that has lost its own."""
        saved = read_json(self.description_file)
        saved["runs"][place : place + 1] = [run.name]
        write_json(self.description_file, saved)

    def points(self) -> list[Point]:
        names = read_json(self.description_file)["runs"]
        runs = [Run(self.folder.resolve().parents[1] / "runs" / name) for name in names]
        return [*map(Point.read, self.values, runs), *map(Point, self.values[len(runs) :])]

    def results(self) -> "Results":
        """What the runs that have finished by now show."""
        from vardass_engine.studies.results import read_results

        return read_results(self)

    def progress(self) -> tuple[str, float]:
        """The value that is being trained, in words, and the share of all steps that is done."""
        points, count = self.points(), len(self.values)
        place = next((i for i, point in enumerate(points) if not point.has_ended), count - 1)
        share = sum(point.step for point in points) / (count * self.config.steps)
        return f"{self.swept.at(self.values[place])}, run {place + 1} of {count}", share

    @property
    def is_finished(self) -> bool:
        return all(point.state == "finished" for point in self.points())

    def stop(self) -> None:
        """End the run under way and start no other. Finished values are kept."""
        super().stop()
        for point in self.points():
            if point.run and not point.has_ended:
                point.run.stop()


stored_sweeps = Sweep.stored
