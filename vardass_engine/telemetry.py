"""Keeping libraries from reporting on the product's own processes."""

import os


def send_no_telemetry() -> None:
    """Call it before timm loads the hub's client. Workers inherit it."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
