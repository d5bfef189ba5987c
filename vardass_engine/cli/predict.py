"""Apply a saved model, with its saved preparation, to new rows."""

from argparse import ArgumentParser, Namespace

from vardass_engine.cli.flags import add_settings, given
from vardass_engine.cli.inputs import model_file, print_notes
from vardass_engine.cli.output import add_out_arguments, require_free, show_progress, write_table
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.training.config import Config


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="A model file, or a run's folder or name.")
    parser.add_argument("files", nargs="+", metavar="FILE", help="Feature files, or images.")
    parser.add_argument(
        "--side",
        choices=("source", "target"),
        default="target",
        help="Whose scaling the rows get, if the model was standardised per domain.",
    )
    add_out_arguments(parser)
    add_settings(parser, Config, "running", only=["device"])
    add_settings(parser, ReadOptions, "reading")


def run(arguments: Namespace) -> None:
    from vardass_engine.training.model_file import load_model
    from vardass_engine.training.prediction import load_rows, predict

    require_free(arguments.out, arguments.force)
    model, device = load_model(model_file(arguments.model)), arguments.device or "auto"
    options = ReadOptions(**given(arguments, ReadOptions))
    dataset = load_rows(model, arguments.files, arguments.side, options, device, show_progress)
    print_notes(dataset)
    write_table(predict(model, dataset.source, arguments.side, device), arguments.out)
