"""Train source-only and each sampler, save the run, and give the verdict."""

from argparse import ArgumentParser, Namespace
from statistics import mean

from vardass_engine.cli.flags import add_settings, given
from vardass_engine.cli.inputs import add_data_arguments, load_data, model_file, print_notes
from vardass_engine.cli.output import add_json_argument, print_json, show_progress
from vardass_engine.runs.folder import Run
from vardass_engine.sampling.notes import notes_on
from vardass_engine.training.config import Config, configure


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, Config, "training (the defaults are for an MLP with CORAL)")
    add_data_arguments(parser)
    parser.add_argument("--model", help="Continue from a model file, or from a run's model.")
    add_json_argument(parser)


def run(arguments: Namespace) -> None:
    from vardass_engine.data.store import save_dataset
    from vardass_engine.runs.starting import create, train_here
    from vardass_engine.training.model_file import load_model
    from vardass_engine.training.requirements import target_to_adapt_to

    settings = given(arguments, Config)
    steps = configure(**settings).steps  # refuses a bad setting before any data is read
    start = model_file(arguments.model) if arguments.model else None
    dataset = load_data(arguments, load_model(start) if start else None)
    print_notes(dataset)
    target_to_adapt_to(dataset)  # before anything is stored
    data_hash = save_dataset(dataset)
    del dataset  # training reads the stored copy
    result = create(data_hash, settings, start)
    train_here(
        result, lambda s: show_progress("Training", min(s.step / steps, 0.99) if s.is_live else 1)
    )
    print_run(result, arguments.json)


def print_run(result: Run, as_json: bool) -> None:
    verdict = result.verdict
    assert verdict is not None
    if as_json:
        print_json({"run": str(result.folder), "verdict": verdict.to_json(), "arms": result.arms})
        return
    config, leads, sound = result.config, verdict.leads, result.sound_arms
    print(f"{result.data_name}\n\n{'arm':<18}{'accuracy':>9}{'seconds':>9}", end="")
    print(f"  against {config.baseline}" if leads else "")
    for arm, about in result.arms.items():
        by_seed = about["target_accuracy"]
        accuracy = "diverged" if arm not in sound else f"{mean(by_seed):.1%}" if by_seed else "–"
        print(f"{arm:<18}{accuracy:>9}{about['seconds']:>9.1f}  {leads.get(arm, '')}".rstrip())
    sentences = [verdict.headline, *verdict.details, *notes_on(config.samplers)]
    print("", *sentences, "", f"Saved in {result.folder}", sep="\n")
