"""Write each row's id, stratum and weight as CSV."""

from argparse import ArgumentParser, Namespace

from vardass_engine.cli.features import add_feature_arguments, choose_features
from vardass_engine.cli.output import add_out_arguments, require_free, write_table
from vardass_engine.errors import require_count


def add_arguments(parser: ArgumentParser) -> None:
    add_feature_arguments(parser)
    parser.add_argument("--seed", type=int, default=0, help="Picks the strata's random start.")
    add_out_arguments(parser)


def run(arguments: Namespace) -> None:
    require_count("The seed", arguments.seed, least=0)
    require_free(arguments.out, arguments.force)
    chosen = choose_features(arguments)

    from vardass_engine.data.rows import dataset_table
    from vardass_engine.exploring.stratification import Stratification

    view, config = chosen.view, chosen.config
    loss = chosen.loss.build()
    strata = Stratification.build(view, config.batch_size, loss, config.method, arguments.seed)
    write_table(strata.assignments(dataset_table(chosen.dataset)), arguments.out)
