"""Scoring a run's last models on its training rows. No target label or held-out row is read."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from vardass_engine.data.split import split_rows
from vardass_engine.data.store import open_dataset
from vardass_engine.errors import InputError
from vardass_engine.randomness import sample_rows, stream
from vardass_engine.runs.folder import Run
from vardass_engine.storage import read_json, write_json
from vardass_engine.training.requirements import target_to_adapt_to

if TYPE_CHECKING:
    from vardass_engine.studies.class_ami import Outputs
    from vardass_engine.studies.record import Sweep

ROWS, IMAGE_ROWS = 5000, 1000  # a domain
FIELDS = ("arm", "seed", "score", "collapsed")

_scoring = Lock()


def saved_scores(sweep: "Sweep", run: Run) -> list[dict[str, Any]]:
    """Each model's `arm`, `seed`, `score` and `collapsed`; none if its data or models are gone."""
    file = sweep.folder / "scores" / f"{run.name}.json"
    if (scores := _read_scores(file)) is not None:
        return scores

    from vardass_engine.studies.class_ami import class_ami

    with _scoring:  # a page may ask while the sweep is at it
        if (scores := _read_scores(file)) is not None:
            return scores
        try:
            scores = [
                {"arm": arm, "seed": seed, "score": class_ami(o), "collapsed": o.collapsed}
                for arm, seed, o in model_outputs(run)
            ]
        except InputError:
            return []
        with suppress(OSError):  # on a full disk, they are computed again next time
            write_json(file, scores)
    return scores


def _read_scores(file: Path) -> list[dict[str, Any]] | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return [{name: row[name] for name in FIELDS} for row in read_json(file)]
    return None


def model_outputs(run: Run) -> "Iterator[tuple[str, int, Outputs]]":
    """For each arm and seed whose last model was kept. Every run of a sweep uses the same rows."""
    from vardass_engine.models.stack import ALL
    from vardass_engine.studies.class_ami import Outputs
    from vardass_engine.tensors import resolve_device
    from vardass_engine.training.model_file import load_model

    config, dataset = run.config, open_dataset(run.data_hash)
    kept = [
        (a, seed) for a in run.sound_arms for seed in config.seed_values if run.has_model(a, seed)
    ]
    if not kept:
        raise InputError(f"Run {run.name} has no model to score.")
    first = load_model(run.model_file(*kept[0]))
    source, target = dataset.source, target_to_adapt_to(dataset)
    train = split_rows(target.features, config.holdout, config.first_seed).train
    limit, rng = IMAGE_ROWS if first.architecture.takes_images else ROWS, stream(0, "validation")
    source_rows = sample_rows(len(source), limit, rng)
    target_rows = train[sample_rows(len(train), limit, rng)]
    classes = source.class_numbers(list(first.class_names))[source_rows]
    device = resolve_device(config.device)
    inputs = (
        first.inputs(source, "source", source_rows).to(device),
        first.inputs(target, "target", target_rows).to(device),
    )
    for arm, seed in kept:
        network = load_model(run.model_file(arm, seed)).network(config.device)
        features = [network.embed(rows) for rows in inputs]
        logits = network.classifier(features[1], ALL).detach()
        own = [values[0].float().cpu().numpy() for values in (*features, logits)]
        yield arm, seed, Outputs(own[0], classes, own[1], own[2])
