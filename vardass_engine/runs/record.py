"""What the folders of runs and of sweeps have in common."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, ClassVar, Self

from filelock import BaseFileLock, FileLock, Timeout

from vardass_engine.errors import InputError
from vardass_engine.paths import home, may_read
from vardass_engine.runs.damage import DamageError, find_damage, open_tensors, reading
from vardass_engine.scratch import Scratch
from vardass_engine.storage import read_json, write_json
from vardass_engine.training.config import Config

if TYPE_CHECKING:
    from vardass_engine.training.model import Model

CLAIM_SECONDS = 2  # for whoever has just ended the work to let go of it
_NAME = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}(-\d+)?")
_probing = Lock()  # or one reader's brief hold of a lock would look like work to another


@dataclass(frozen=True)
class Record:
    """A folder among the stored `KINDs`, described by its `KIND.json`."""

    KIND: ClassVar[str]
    FORMAT: ClassVar[int]

    folder: Path

    @classmethod
    def create(
        cls,
        data_hash: str,
        data_name: str,
        config: Config,
        start: "Model | None" = None,
        **more: Any,
    ) -> Self:
        """The folder appears whole or not at all. It keeps its own copy of the `start` model."""
        now = datetime.now(UTC)
        description = {
            "format": cls.FORMAT,
            "created": now.isoformat(),
            "data": {"hash": data_hash, "name": data_name},
            "config": asdict(config),
            "continued": start is not None,
        }
        with Scratch() as scratch:
            draft = cls(Path(scratch, f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"))
            write_json(draft.description_file, description | more)
            if start is not None:
                from vardass_engine.training.model_file import save_model

                save_model(start, draft.start_file)
            return cls(draft.folder.rename(home(f"{cls.KIND}s") / draft.name))

    @classmethod
    def find(cls, name: str | PathLike[str]) -> Self | None:
        """By its folder, or by that folder's name among the stored ones. It may be damaged."""
        records = cls(home(f"{cls.KIND}s") / name), cls(Path(name).expanduser())
        return next((own for own in records if may_read(own.folder) and own.exists), None)

    @classmethod
    def open(cls, name: str | PathLike[str]) -> Self:
        """As `find`, but one that is missing or damaged is refused."""
        if (record := cls.find(name)) is None:
            raise InputError(f"There is no {cls.KIND} named {str(name)!r}.")
        if damage := record.damage:
            raise InputError(damage)
        return record

    @classmethod
    def stored(cls, data_hash: str | None = None) -> list[Self]:
        """The sound ones, newest first, and only those on one dataset if it is given."""
        records = []
        for record in cls._all():
            with suppress(DamageError), reading(record.description_file):
                if data_hash in (None, record.data_hash) and not record.damage:
                    records.append((record.created.timestamp(), record))
        return [record for _, record in sorted(records, key=lambda pair: -pair[0])]

    @classmethod
    def damaged(cls) -> dict[Self, str]:
        """Those that `stored` leaves out, each with the reason."""
        return {record: damage for record in cls._all() if (damage := record.damage)}

    @classmethod
    def _all(cls) -> list[Self]:
        return [own for own in map(cls, sorted(home(f"{cls.KIND}s").glob("[!.]*"))) if own.exists]

    @property
    def exists(self) -> bool:
        """A folder with neither our description nor our kind of name is someone else's."""
        is_named = _NAME.fullmatch(self.name) and self.folder.is_dir()
        return bool(is_named) or self.description_file.is_file()

    @property
    def damage(self) -> str | None:
        """Why it cannot be used, if it cannot."""
        cause = find_damage(self)
        return cause and f"{self.KIND.capitalize()} {self.name} {cause}"

    def check(self) -> None:
        """Read each of its files, and raise a DamageError at the first that is spoilt."""
        with reading(self.description_file):
            _ = self.label, self.data_hash.strip(), self.data_name.strip()
        if self._description.get("continued") or self.start_file.exists():
            open_tensors(self.start_file)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def description_file(self) -> Path:
        return self.folder / f"{self.KIND}.json"

    @cached_property
    def _description(self) -> dict[str, Any]:
        description = read_json(self.description_file)
        if description["format"] > self.FORMAT:
            raise DamageError("was saved by a later release. Upgrade to open it.")
        return description

    @cached_property
    def config(self) -> Config:
        return Config(**self._description["config"])

    @property
    def data_hash(self) -> str:
        return self._description["data"]["hash"]

    @property
    def data_name(self) -> str:
        return self._description["data"]["name"]

    @property
    def created(self) -> datetime:
        return datetime.fromisoformat(self._description["created"])

    @property
    def label(self) -> str:
        """Enough to tell it from others on the same data. Each kind adds to this local time."""
        return f"{self.created.astimezone():%d %b %H:%M:%S}".lstrip("0")

    @property
    def start_file(self) -> Path:
        """The model that training continues from, if there is one."""
        return self.folder / "start.safetensors"

    def lock(self) -> BaseFileLock:
        """Held while the work is under way. The system frees it if its holder dies."""
        return FileLock(self.folder / "lock", thread_local=False)

    @property
    def is_live(self) -> bool:
        """Whether it is waiting or under way."""
        return self.is_locked

    @property
    def is_locked(self) -> bool:
        if not (self.folder / "lock").exists():  # asking would bring a deleted folder back
            return False
        try:
            with _probing, self.lock().acquire(blocking=False):
                return False
        except OSError as error:  # nothing trains in a folder that cannot be written
            return isinstance(error, Timeout)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the only one to work on it. An earlier request to stop no longer counts."""
        try:
            held = self.lock().acquire(timeout=CLAIM_SECONDS)
        except Timeout:
            raise InputError(f"This {self.KIND} is under way already.") from None
        with held:
            (self.folder / "stop").unlink(missing_ok=True)
            yield

    @contextmanager
    def noting_how_to_resume(self) -> Iterator[None]:
        try:
            yield
        except (KeyboardInterrupt, OSError) as error:
            error.__notes__ = [f"To carry on from here: vardass resume {self.name}"]
            raise

    def stop(self) -> None:
        """Ask training to end at its next step, or not to begin. What it has done is kept."""
        with suppress(FileNotFoundError):  # it was deleted in another tab
            (self.folder / "stop").touch()

    @property
    def stop_requested(self) -> bool:
        return (self.folder / "stop").exists()
