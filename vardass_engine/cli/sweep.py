"""Train every arm at several values of λ, k or T, and choose one without target labels."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from vardass_engine.cli.flags import add_settings, given
from vardass_engine.cli.inputs import add_data_arguments, load_data, model_file, print_notes
from vardass_engine.cli.output import (
    add_json_argument,
    print_json,
    require_free,
    show_progress,
    write_table,
)
from vardass_engine.errors import InputError
from vardass_engine.studies.grid import checked_values, swept_named
from vardass_engine.training.config import Config, configure

if TYPE_CHECKING:
    from vardass_engine.studies.record import Sweep
    from vardass_engine.studies.results import Results


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--over", metavar="SETTING", help="lambda, k or T. Default: lambda.")
    parser.add_argument(
        "--values",
        nargs="+",
        action="extend",
        metavar="X",
        help="The values to try. Default: several around the setting's own value.",
    )
    parser.add_argument("--open", metavar="SWEEP", help="Show a saved sweep, and train nothing.")
    add_settings(parser, Config, "training (the defaults are for an MLP with CORAL)")
    add_data_arguments(parser)
    parser.add_argument("--model", help="Continue from a model file, or from a run's model.")
    add_json_argument(parser)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="Also write a CSV row for each value, arm and seed.",
    )
    parser.add_argument("--force", action="store_true", help="Replace that file if it exists.")


def run(arguments: Namespace) -> None:
    require_free(arguments.out, arguments.force)
    results = (_open if arguments.open else _train)(arguments).results()
    print_sweep(results, arguments.json)
    if arguments.out:
        write_table(results.export(), arguments.out)


def _open(arguments: Namespace) -> "Sweep":
    from vardass_engine.studies.record import Sweep

    training = (arguments.source, arguments.demo, arguments.over, arguments.values, arguments.model)
    if any(training) or given(arguments, Config):
        raise InputError("--open shows a sweep as it was saved, so it takes no data or settings.")
    return Sweep.open(arguments.open)


def _train(arguments: Namespace) -> "Sweep":
    settings, over = given(arguments, Config), arguments.over or "lambda"
    values = arguments.values and " ".join(arguments.values)
    swept, config = swept_named(over), configure(**settings)  # refused before any data is read
    if values:
        checked_values(swept, values, config)

    from vardass_engine.studies.starting import sweep
    from vardass_engine.training.model_file import load_model

    start = model_file(arguments.model) if arguments.model else None
    dataset = load_data(arguments, load_model(start) if start else None)
    print_notes(dataset)
    return sweep(dataset, over, values, start=start, progress=show_progress, **settings)


def print_sweep(results: "Results", as_json: bool) -> None:
    from vardass_engine.studies.findings import equal_time

    if as_json:
        print_json(results.to_json())
        return
    sweep, table = results.sweep, results.table
    print(f"{sweep.data_name}, means over {sweep.config.seeds} seeds")
    shown = {
        "score": ("ClassAMI, which needs no target labels (higher is better)", "{:.3f}"),
        "accuracy": (f"Target accuracy after {sweep.config.steps:,} steps", "{:.1%}"),
        "equal_time_accuracy": (f"Target accuracy at equal time. {equal_time(results)}", "{:.1%}"),
    }
    for metric, (title, form) in shown.items():
        if table[metric].notna().any():
            means = table.pivot_table(metric, "arm", "value", sort=False, dropna=False)
            means = means.reindex(index=sweep.config.arms).rename(columns="{:g}".format)
            means = means.rename_axis(index=None, columns=sweep.swept.symbol)
            print("", title, means.to_string(float_format=form.format, na_rep="–"), sep="\n")
    print("", results.headline, *results.details, "", f"Saved in {sweep.folder}", sep="\n")
