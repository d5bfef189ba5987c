"""Refusals whose messages are written for the user."""

import sys
from collections.abc import Collection, Sequence
from numbers import Integral


class InputError(ValueError):
    """The data or a setting cannot be used, and the message names the cause."""


class ChoiceNeededError(InputError):
    """The input is ambiguous until the user sets `option` to one of `choices`.

    The app answers with a widget and the CLI with a flag, so the message names neither.
    """

    def __init__(self, message: str, option: str, choices: Sequence[str]) -> None:
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)


def require_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(known)}.")


def require_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def plain_message(error: BaseException) -> str | None:
    """What to tell the user, if the cause is their input or their machine and not a bug."""
    torch = sys.modules.get("torch")  # it cannot have raised anything unless it is loaded
    if isinstance(error, getattr(torch, "OutOfMemoryError", ())):
        return (
            "The GPU ran out of memory. Use fewer seeds or arms, a smaller batch or input size, "
            "or choose the CPU as the device."
        )
    if isinstance(error, MemoryError) or "DefaultCPUAllocator" in str(error):
        return "The computer ran out of memory. Use fewer rows, seeds or arms, or a smaller batch."
    return str(error) if isinstance(error, InputError | OSError) else None
