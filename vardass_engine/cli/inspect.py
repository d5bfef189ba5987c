"""Show how files were read."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

import numpy as np

from vardass_engine.cli.flags import add_settings
from vardass_engine.cli.inputs import add_data_arguments, load_data
from vardass_engine.cli.output import add_json_argument, print_json
from vardass_engine.data.domain import Domain
from vardass_engine.data.files.names import counted, listing
from vardass_engine.training.config import Config


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    add_settings(parser, Config, "embedding images", only=["device"])
    add_json_argument(parser)


def run(arguments: Namespace) -> None:
    dataset = load_data(arguments)
    if arguments.json:
        sides = {side: _facts(domain) for side, domain in dataset.domains.items()}
        columns = [asdict(column) for column in dataset.columns]
        print_json(
            {"source": None, "target": None, **sides, "columns": columns, "notes": dataset.notes}
        )
        return
    for side, domain in dataset.domains.items():
        sizes = f"{counted(len(domain), 'row')} × {counted(domain.features.shape[1], 'feature')}"
        classes = f"classes {listing(domain.classes, 12)}" if domain.classes else "no labels"
        print(f"{side.capitalize()}: {domain.name}, {sizes}, {classes}")
    for role in dict.fromkeys(column.role for column in dataset.columns):
        print(f"  {role}: {listing([c.name for c in dataset.columns if c.role == role])}")
    for note in dataset.notes:
        print(note)


def _facts(domain: Domain) -> dict[str, object]:
    return {
        "name": domain.name,
        "rows": len(domain),
        "features": domain.features.shape[1],
        "classes": len(domain.classes) or None,
        "feature_sum": float(domain.features.sum(dtype=np.float64)),
    }
