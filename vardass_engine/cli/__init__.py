"""The `vardass` command. Each subcommand imports the engine only once it runs."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from vardass_engine.errors import ChoiceNeededError, plain_message
from vardass_engine.settings import flag
from vardass_engine.telemetry import send_no_telemetry
from vardass_engine.threads import share_cores

COMMANDS = (
    "app",
    "inspect",
    "strata",
    "variance",
    "compare",
    "sweep",
    "resume",
    "predict",
    "report",
    "paper",
)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):  # a Windows pipe cannot encode λ or →
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="vardass", description="Stratified minibatches for unsupervised domain adaptation."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run, command=name)
    arguments = parser.parse_args(argv)
    # The process is ours, and would search torch's objects again and again. A server must,
    # or the uploads and arrays of its ended sessions would stay.
    if argv is None and arguments.command != "app":
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    share_cores()
    send_no_telemetry()
    try:
        arguments.run(arguments)
    except ChoiceNeededError as error:
        choices = ", ".join(error.choices[:20])
        print(
            f"vardass: {error}\nSet {flag(error.option)} to choose from: {choices}", file=sys.stderr
        )
        return 1
    except Exception as error:
        if (cause := plain_message(error)) is None:
            raise
        print(f"vardass: {cause}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        return 1
    except KeyboardInterrupt as error:
        print("", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        return 130
    return 0
