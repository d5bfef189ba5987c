"""The arguments that choose a loss and a feature space, which `strata` and `variance` share."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vardass_engine.cli.flags import add_settings, given
from vardass_engine.cli.inputs import add_data_arguments, load_data, model_file, print_notes
from vardass_engine.data.domain import Dataset
from vardass_engine.training.config import Config, configure
from vardass_engine.variance.settings import LossSettings

if TYPE_CHECKING:
    from vardass_engine.exploring.view import View
    from vardass_engine.training.brief import BriefTraining
    from vardass_engine.training.model import Model


@dataclass(frozen=True, eq=False)
class Chosen:
    dataset: Dataset
    config: Config
    loss: LossSettings
    view: "View"
    model: "Model | None"
    training: "BriefTraining | None"


def add_feature_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, LossSettings, "loss")
    shared = ["batch_size", "method", "standardise", "row_norm", "device"]
    add_settings(parser, Config, "strata", only=shared)
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--model", help="Use the features of a model file or a run's model.")
    group.add_argument("--trained", action="store_true", help="Use briefly trained features.")
    add_data_arguments(parser)


def choose_features(arguments: Namespace) -> Chosen:
    loss, settings = LossSettings(**given(arguments, LossSettings)), given(arguments, Config)
    config, model, training = configure(**settings), None, None
    if arguments.model:
        from vardass_engine.training.model_file import load_model

        model = load_model(model_file(arguments.model))
    dataset = load_data(arguments, model)
    print_notes(dataset)

    # Imported last, so that a bad setting or file is refused without a wait for torch.
    from vardass_engine.exploring.view import input_view, model_view
    from vardass_engine.training.brief import train_briefly

    if arguments.trained:
        training = train_briefly(dataset, **settings)
        model = training.model
    if model is None:
        view = input_view(dataset, standardise=config.standardise, row_norm=config.row_norm)
    else:
        view = model_view(dataset, model, device=config.device)
    return Chosen(dataset, config, loss, view, model, training)
