"""Weighted MMD and CORAL, and the kernels in which their minibatch noise is measured."""

from collections.abc import Callable

from vardass_engine.discrepancy.base import Discrepancy, Kernel
from vardass_engine.discrepancy.coral import CORAL
from vardass_engine.discrepancy.mmd import MMD

DISCREPANCIES: dict[str, Callable[[], Discrepancy]] = {"coral": CORAL, "mmd": MMD}

__all__ = ["CORAL", "DISCREPANCIES", "MMD", "Discrepancy", "Kernel"]
