"""Carry on with a run or a sweep that was interrupted, stopped or failed."""

from argparse import ArgumentParser, Namespace

from vardass_engine.cli.compare import print_run
from vardass_engine.cli.output import add_json_argument, print_json, show_progress
from vardass_engine.cli.sweep import print_sweep


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name",
        metavar="RUN",
        nargs="?",
        help="A run's or a sweep's name or folder. Without one, the unfinished are listed.",
    )
    add_json_argument(parser)


def run(arguments: Namespace) -> None:
    from vardass_engine.runs.folder import Run
    from vardass_engine.studies.resuming import resume

    if arguments.name is None:
        _list_unfinished(arguments.json)
    elif isinstance(record := resume(arguments.name, show_progress), Run):
        print_run(record, arguments.json)
    else:
        print_sweep(record.results(), arguments.json)


def _list_unfinished(as_json: bool) -> None:
    from vardass_engine.runs.folder import Run
    from vardass_engine.studies.record import Sweep

    about = {
        sweep.name: f"Sweep of {sweep.label}, on {sweep.data_name}."
        for sweep in Sweep.stored()
        if not (sweep.is_live or sweep.is_finished)
    }
    for own in Run.stored():
        if (status := own.status()).can_resume:
            where = f"{status.state} at step {status.step:,} of {own.config.steps:,}"
            about[own.name] = f"Run on {own.data_name}, {where}."
    damaged = {own.name: cause for kind in (Run, Sweep) for own, cause in kind.damaged().items()}
    if as_json:
        print_json({"unfinished": about, "damaged": damaged})
    else:
        lines = [f"{name}  {words}" for name, words in about.items()] or ["Nothing is unfinished."]
        print(*lines, *damaged.values(), sep="\n")
