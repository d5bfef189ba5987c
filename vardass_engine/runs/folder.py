"""A run as its folder holds it. A live run and a finished one are read in the same way."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from vardass_engine.errors import InputError, require_known
from vardass_engine.paths import without_paths
from vardass_engine.runs.damage import open_arrays, open_tensors, reading, require
from vardass_engine.runs.record import Record
from vardass_engine.storage import read_json, write_json
from vardass_engine.training.verdict import Verdict

if TYPE_CHECKING:
    import pandas as pd

METRICS = ("step", "arm", "seed", "accuracy", "variance", "discrepancy", "seconds")
START = ":start"  # after a run's name, it means the model that the run continued from

State = Literal["waiting", "running", "finished", "stopped", "failed", "interrupted", "cancelled"]


@dataclass(frozen=True)
class Status:
    state: State
    step: int = 0
    seconds: float = 0
    device: str | None = None
    error: str | None = None

    @property
    def is_live(self) -> bool:
        return self.state in ("waiting", "running")

    @property
    def has_result(self) -> bool:
        return self.state in ("finished", "stopped")

    @property
    def can_resume(self) -> bool:
        return not self.is_live and self.state != "finished"


class Run(Record):
    KIND, FORMAT = "run", 1

    @property
    def title(self) -> str:
        """What the user has named it, if anything. Its folder keeps its name, and so its links."""
        file = self.folder / "title.txt"
        return file.read_text("utf-8", "replace").strip() if file.exists() else ""

    @property
    def label(self) -> str:
        config, when = self.config, super().label
        if title := self.title:
            return f"{title} ({when})"
        loss = f"{config.discrepancy.upper()}, λ {config.lambda_:g}, k {config.batch_size}"
        return f"Run of {when}: {config.network}, {loss}"

    def status(self) -> Status:
        status = self._saved_status()
        if not status.is_live or self.is_locked:
            return status
        status = self._saved_status()  # it may have ended just now
        return replace(status, state="interrupted") if status.is_live else status

    @property
    def is_live(self) -> bool:
        return self.status().is_live

    @property
    def is_finished(self) -> bool:
        return self.status().state == "finished"

    @property
    def resume_file(self) -> Path:
        return self.folder / "resume.safetensors"

    @property
    def pause_file(self) -> Path:
        """While it exists, the app's worker is to make way for another visitor."""
        return self.folder / "pause"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        with super().claimed():
            self.pause_file.unlink(missing_ok=True)
            status = self._saved_status()
            if not status.has_result:  # it was killed between writing its result and its status
                (self.folder / "result.json").unlink(missing_ok=True)
            if status.state != "finished":
                self.set_status(replace(status, state="waiting", error=None))
            yield

    def set_status(self, status: Status) -> None:
        error = status.error and without_paths(status.error)
        write_json(self.folder / "status.json", asdict(status) | {"error": error})

    def _saved_status(self) -> Status:
        file = self.folder / "status.json"
        return Status(**read_json(file)) if file.exists() else Status("waiting")

    def metrics(self) -> "pd.DataFrame":
        """One row for each logged step, arm and seed."""
        import pandas as pd

        table = pd.DataFrame(self._logged(), columns=METRICS)
        return table.astype(dict.fromkeys(METRICS[3:], float))

    def _logged(self) -> list[dict[str, Any]]:
        # A line holds a whole step, and the last one may be half written.
        lines = self._read("metrics.jsonl").split(b"\n")[:-1]
        return [row for line in lines for row in json.loads(line)]

    @property
    def arms(self) -> dict[str, dict[str, Any]]:
        """Each arm's `target_accuracy` by seed (None without labels) and training `seconds`."""
        return self._result().get("arms", {})

    @property
    def verdict(self) -> Verdict | None:
        """None until the run has finished or been stopped."""
        saved = self._result().get("verdict")
        return Verdict.from_json(saved) if saved else None

    @property
    def sound_arms(self) -> tuple[str, ...]:
        """Those in which no model diverged."""
        verdict = self.verdict
        diverged = {own.arm for own in verdict.diverged} if verdict else ()
        return tuple(arm for arm in self.config.arms if arm not in diverged)

    def _result(self) -> dict[str, Any]:
        """That of an earlier stop no longer counts once the run is resumed."""
        saved = self._saved_status().has_result and self._read("result.json")
        return json.loads(saved) if saved else {}

    def _read(self, name: str) -> bytes:
        try:
            return (self.folder / name).read_bytes()
        except FileNotFoundError:  # it is yet to be written, or resuming has just removed it
            return b""

    def checkpoint_file(self, arm: str, seed: int, step: int) -> Path:
        return self.folder / "checkpoints" / arm / f"seed-{seed}" / f"step-{step}.safetensors"

    def checkpoints(self, arm: str | None = None, seed: int | None = None) -> dict[int, Path]:
        """Saved models by step: by default, those of the candidate arm's first seed."""
        arm = arm or self.config.candidate
        require_known("arm", arm, self.config.arms)
        seed = self.config.first_seed if seed is None else seed
        files = self.checkpoint_file(arm, seed, 0).parent.glob("step-*.safetensors")
        return dict(sorted((int(file.stem.removeprefix("step-")), file) for file in files))

    def has_model(self, arm: str | None = None, seed: int | None = None) -> bool:
        """Where a run has a result, no earlier checkpoint stands in for the last."""
        saved, status = self.checkpoints(arm, seed), self._saved_status()
        return status.step in saved if status.has_result else bool(saved)

    def model_file(self, arm: str | None = None, seed: int | None = None) -> Path:
        """The latest saved model."""
        if not self.has_model(arm, seed):
            raise InputError(f"Run {self.name} has no saved model for that arm and seed.")
        return [*self.checkpoints(arm, seed).values()][-1]

    def check(self) -> None:
        """Models may be missing, since they can be deleted to save space."""
        super().check()
        folder, config = self.folder, self.config
        with reading(folder / "status.json"):
            status = self.status()
            require(status.state in get_args(State) and 0 <= status.step <= config.steps)
            require((folder / "status.json").exists() or not (folder / "result.json").exists())
        if status.is_live:
            return
        with reading(folder / "metrics.jsonl"):
            steps = {row["step"] for row in self._logged() if row["arm"] in config.arms}
            require(status.step in steps or not status.has_result)
        if status.has_result:
            with reading(folder / "result.json"):
                require(self.verdict and self.verdict.to_json() and tuple(self.arms) == config.arms)
            open_arrays(folder / "test_predictions.npz")
        if (file := folder / "confusion.json").exists():
            with reading(file):
                require(read_json(file)["counts"])
        for file in folder.glob("checkpoints/*/*/step-*.safetensors"):
            open_tensors(file)


stored_runs = Run.stored
