"""Loading torch and the compiled strata code while the user reads the first page."""

import threading
from collections.abc import Callable
from functools import cache

from vardass_engine.runs.queueing import trainer_process

# Importing torch holds the GIL and a core, so first let the browser fetch the page's scripts.
DELAY_SECONDS = 2


@cache
def load_engine_in_background() -> None:
    _soon(_build_tiny_strata)


@cache
def start_trainer_in_background() -> None:
    _soon(trainer_process.warm)


def _soon(work: Callable[[], object]) -> None:
    timer = threading.Timer(DELAY_SECONDS, work)
    timer.daemon = True
    timer.start()


def _build_tiny_strata() -> None:
    import torch

    import vardass_engine as ve

    ve.stratify(torch.eye(3), 2, ve.CORAL())
