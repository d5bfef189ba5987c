"""UMAP maps from a cache, which a worker fills while the caller carries on."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from vardass_engine import cache
from vardass_engine.errors import InputError
from vardass_engine.guests import require_room
from vardass_engine.line import Job
from vardass_engine.paths import ASSETS, carried, scope, without_paths
from vardass_engine.projection.settings import UmapSettings
from vardass_engine.scratch import Scratch
from vardass_engine.storage import fingerprint
from vardass_engine.worker import Worker, WorkerError

SHIPPED = ASSETS / "maps"
RECORDED_MAPS = ASSETS / "demo" / "maps"
# Fits that wait or have yet to be collected. One run's checkpoints take eight.
MOST_FOR_VISITOR, MOST_IN_ALL = 12, 120


@dataclass(eq=False)
class _Fit:
    job: Job
    points: np.ndarray | None = None  # kept too, since a full disk takes nothing into the cache
    over: threading.Event = field(default_factory=threading.Event)


_worker = Worker("vardass_engine.projection.umap_fit:fit_to_file", background=True)
_fits: dict[tuple[str, str], _Fit] = {}  # by visitor and key, the last asked for at the end
_guard = threading.Lock()


def map_key(view_key: str, settings: UmapSettings) -> str:
    return fingerprint(view_key, asdict(settings))


def map_name(view_key: str, settings: UmapSettings) -> str:
    return f"{map_key(view_key, settings)}.npy"


def cached_map(view_key: str, settings: UmapSettings) -> np.ndarray | None:
    for folder in (SHIPPED, RECORDED_MAPS):
        with suppress(FileNotFoundError):
            return np.load(folder / map_name(view_key, settings))
    return cache.load("maps", map_key(view_key, settings))


def request_umap(
    view_key: str,
    settings: UmapSettings,
    features: Callable[[], np.ndarray],
    anchor: np.ndarray | None = None,
) -> np.ndarray | None:
    """The map, or None until it is fitted: ask again. A failed fit raises its WorkerError once.

    Args:
        view_key: names the features and the anchor.
        features: called only if a fit is needed. A stack of frames gives a stack of aligned maps.
    """
    if (points := cached_map(view_key, settings)) is not None:
        return points
    name = scope(), map_key(view_key, settings)
    inputs = None if name in _fits else features()  # outside the guard, since it may take long
    with _guard:
        if (fit := _fits.pop(name, None)) is None:
            if inputs is None or not _make_room():
                return None
            fit = _submit(inputs, anchor, name[1], settings)
        if fit.over.is_set() and fit.points is None:
            raise WorkerError(without_paths(str(fit.job.exception() or "Its map was lost.")))
        _fits[name] = fit
        return fit.points


def place_of_map(view_key: str, settings: UmapSettings) -> int:
    """How many fits come before it: 0 once it is under way."""
    fit = _fits.get((scope(), map_key(view_key, settings)))
    return _worker.line.place(fit.job) if fit else 0


def _make_room() -> bool:
    """A visitor who keeps changing the settings loses the fits that they no longer ask for."""
    own = [name for name, fit in _fits.items() if name[0] == scope() and not fit.job.running()]
    if len(own) >= MOST_FOR_VISITOR:
        _fits.pop(own[0]).job.cancel()
    ended = [name for name, fit in _fits.items() if fit.over.is_set()]
    if len(_fits) >= MOST_IN_ALL and ended:
        del _fits[ended[0]]
    return len(_fits) < MOST_IN_ALL


def _submit(
    features: np.ndarray, anchor: np.ndarray | None, key: str, settings: UmapSettings
) -> _Fit:
    arrays = {"features": features} | ({} if anchor is None else {"anchor": anchor})
    try:
        require_room()
        scratch = Scratch()
        inputs, output = Path(scratch.name, "inputs.npz"), Path(scratch.name, "map.npy")
        np.savez(inputs, allow_pickle=False, **arrays)
    except (OSError, InputError) as error:
        raise WorkerError(without_paths(str(error))) from error
    fit = _Fit(_worker.submit(inputs=str(inputs), output=str(output), settings=asdict(settings)))

    def collect(job: object) -> None:
        with suppress(OSError):  # there is no file if the fit failed or was cancelled
            fit.points = np.load(output)
            cache.store("maps", key, fit.points)
        scratch.cleanup()
        fit.over.set()

    fit.job.add_done_callback(carried(collect))
    return fit
