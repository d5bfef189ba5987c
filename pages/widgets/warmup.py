"""Loading torch and the compiled strata code while the user reads the first page."""

import threading
from functools import cache


@cache
def load_engine_in_background() -> None:
    # Importing torch holds the GIL, so first let the browser fetch the page's scripts.
    timer = threading.Timer(2, _build_tiny_strata)
    timer.daemon = True
    timer.start()


def _build_tiny_strata() -> None:
    import torch

    import vardass_engine as ve

    ve.stratify(torch.eye(3), 2, ve.CORAL())
