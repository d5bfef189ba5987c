"""How the product's own processes share the CPU. A library user's process is left as it is."""

import os


def share_cores() -> None:
    """Call it before torch loads. Workers inherit it.

    OpenMP threads spin while they wait, which is tens of times slower once another core is busy.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
