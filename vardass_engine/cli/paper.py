"""Recompute the paper's algorithms, theorems and figures, and write them with their data."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from vardass_engine.cli.features import Chosen, choose_features
from vardass_engine.cli.flags import add_settings, given
from vardass_engine.cli.inputs import add_data_arguments
from vardass_engine.cli.output import require_free, show_progress
from vardass_engine.errors import InputError, require_known
from vardass_engine.paper import SAMPLE_ROWS, SECTIONS, section_title
from vardass_engine.storage import replacing
from vardass_engine.training.config import Config
from vardass_engine.variance.settings import LossSettings

if TYPE_CHECKING:
    from vardass_engine.charts.paper.sections import Experiment


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FOLDER", help="Write the files here."
    )
    parser.add_argument("--force", action="store_true", help="Replace files of the same names.")
    parser.add_argument(
        "--only", metavar="NAMES", help=f"Some sections, with commas: {', '.join(SECTIONS)}."
    )
    add_settings(parser, LossSettings, "loss, in Figures 4 and 5")
    add_settings(parser, Config, "data, in Figures 4 and 5", ["standardise", "row_norm", "device"])
    group = parser.add_argument_group("Figure 4")
    group.add_argument(
        "--rows",
        type=int,
        default=SAMPLE_ROWS,
        metavar="N",
        help=f"Sample larger domains down to this many rows. Default: {SAMPLE_ROWS}.",
    )
    features = group.add_mutually_exclusive_group()
    features.add_argument("--model", help="Use the features of a model file or a run's model.")
    features.add_argument("--trained", action="store_true", help="Use briefly trained features.")
    add_settings(parser, Config, "Figure 5", ["batch_size"])
    add_data_arguments(parser)


def run(arguments: Namespace) -> None:
    names = _sections(arguments.only)
    _require_room(arguments.out, names, arguments.force)

    from vardass_engine.charts.paper.files import section_files
    from vardass_engine.paper.batch_sizes import require_sample_size

    require_sample_size(arguments.rows)
    chosen = choose_features(arguments)
    experiments, written = _experiments(arguments, chosen), 0
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in names:
        try:
            result = experiments[name](show_progress)
        except InputError as error:
            # Data that one figure cannot use still gives the others, unless it was asked for.
            if arguments.only:
                raise
            print(f"{section_title(name)} was left out. {error}", file=sys.stderr)
            continue
        finally:
            show_progress("", 1)
        for file, content in section_files(name, result).items():
            with replacing(arguments.out / file) as draft:
                draft.write_bytes(content)
            written += 1
        print(f"{section_title(name)}: {result.finding}", flush=True)
        if result.data:
            print(f"  {result.data} {result.setup}")
    print(f"Wrote {written} files to {arguments.out}.", file=sys.stderr)


def _sections(only: str | None) -> list[str]:
    names = [name.strip() for name in only.split(",")] if only else list(SECTIONS)
    for name in names:
        require_known("section", name, SECTIONS)
    return list(dict.fromkeys(names))


def _require_room(folder: Path, names: list[str], force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to write to.")
    for name in names:
        for file in sorted(folder.glob(f"{name}[-.]*")):
            require_free(file, force)


def _experiments(arguments: Namespace, chosen: Chosen) -> dict[str, "Experiment"]:
    from vardass_engine.charts.paper.sections import FIXED
    from vardass_engine.paper import stepping
    from vardass_engine.paper.batch_sizes import figure_4
    from vardass_engine.paper.plane import Plane
    from vardass_engine.paper.rebuilds import figure_5

    loss, k, settings = chosen.loss, chosen.config.batch_size, given(arguments, Config)
    features = "the inputs" if chosen.model is None else "a network's features"
    data, rows = f"{chosen.dataset.name}, on {features}", arguments.rows
    return FIXED | {
        "algorithm-1": lambda _: stepping.algorithm_1(Plane()),
        "algorithm-2": lambda _: stepping.algorithm_2(Plane()),
        "ablations": lambda progress: stepping.ablations(Plane(), progress),
        "figure-4": lambda progress: figure_4(chosen.view, data, loss, rows, progress),
        "figure-5": lambda progress: figure_5(chosen.dataset, loss, k, progress, **settings),
    }
