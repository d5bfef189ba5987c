"""Time every command and every public function, on a small and a large input.

python -m benchmarks.interfaces [NAME ...]

A command runs as a new process, so its time includes start-up. A function is timed once its code
is loaded. Both inputs are the demo's digits, repeated with noise.
"""

import argparse
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import vardass_engine as ve
from benchmarks.tables import print_table
from vardass_engine.cli import COMMANDS
from vardass_engine.data.domain import Dataset
from vardass_engine.randomness import stream
from vardass_engine.runs.folder import Run
from vardass_engine.threads import share_cores

SMALL, LARGE = (1_000, 64), (25_000, 256)  # rows a domain, and features
K, STEPS, SEEDS = 32, 100, 2
TRAINING = ["--steps", STEPS, "--seeds", SEEDS]
VARDASS = [sys.executable, "-m", "vardass_engine"]
PLAIN_TYPES = {"Batch", "ImageOptions", "InputError", "Plan", "ReadOptions", "Strata"}


@dataclass(frozen=True)
class Input:
    folder: Path
    rows: int
    width: int

    @cached_property
    def files(self) -> list[Path]:
        rng, repeats = stream(0, "interfaces"), self.width // 64
        for side, domain in ve.digits().domains.items():
            rows = rng.integers(len(domain), size=self.rows)
            pixels = domain.features[rows].astype(np.float32).repeat(repeats, 1)
            pixels += rng.standard_normal(pixels.shape, np.float32) * pixels.std() / 4
            np.savez(self.folder / side, features=pixels, labels=domain.labels[rows])
        return [self.folder / "source.npz", self.folder / "target.npz"]

    @cached_property
    def data(self) -> Dataset:
        return ve.load_dataset(*self.files)

    @cached_property
    def run(self) -> Run:
        return ve.compare(self.data, steps=STEPS, seeds=SEEDS)

    def stopped_run(self) -> Run:
        """One that is asked to stop as soon as it has started."""
        from vardass_engine.runs.starting import create, train_here

        run = create(self.run.data_hash, {"steps": STEPS, "seeds": SEEDS}, None)
        train_here(run, lambda status: run.stop() if status.is_live else None)
        return run


Work = Callable[[], object]
Setup = Callable[[Input], Work]  # what it does before it returns the work is not timed


def command(words: Callable[[Input], list[object]]) -> Setup:
    def setup(given: Input) -> Work:
        line = [*VARDASS, *map(str, words(given))]
        return partial(subprocess.run, line, cwd=given.folder, check=True, capture_output=True)

    return setup


def serve() -> None:
    """Until it accepts a connection. benchmarks/first_paint.py times the first page."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    line = [*VARDASS, "app", "--no-browser", "--port", str(address[1])]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        while server.poll() is None:
            with socket.socket() as visitor:
                if visitor.connect_ex(address) == 0:
                    return server.kill()
            time.sleep(0.02)
    raise RuntimeError("The app did not start.")


COMMAND_LINES: dict[str, Setup] = {
    "--help": command(lambda given: ["--help"]),
    "app": lambda given: serve,
    "inspect": command(lambda given: ["inspect", *given.files]),
    "strata": command(lambda given: ["strata", *given.files]),
    "variance": command(lambda given: ["variance", *given.files]),
    "variance --trained": command(lambda given: ["variance", *given.files, "--trained"]),
    "compare": command(lambda given: ["compare", *given.files, *TRAINING]),
    "sweep": command(lambda given: ["sweep", *given.files, *TRAINING, "--values", "0.5,1"]),
    "resume": command(lambda given: ["resume", given.stopped_run().folder]),
    "predict": command(lambda given: ["predict", given.run.folder, given.files[1]]),
    "report": command(lambda given: ["report", given.run.folder]),
    "paper": command(lambda given: ["paper", *given.files, "--only", "figure-4", "--out", "paper"]),
}
WITHOUT_INPUT = {"vardass --help", "vardass app", "digits", "preset"}


def loop(given: Input) -> Work:
    import torch
    from torch.utils.data import TensorDataset

    sets = [TensorDataset(torch.from_numpy(d.features)) for d in given.data.domains.values()]
    model = torch.nn.Linear(given.width, 32)
    return lambda: list(ve.BatchSampler(*sets, model, ve.CORAL(), K, steps=STEPS))


def sides(given: Input) -> list[np.ndarray]:
    return [domain.features for domain in given.data.domains.values()]


def sweep(given: Input) -> Work:
    return partial(ve.sweep, given.data, values=[0.5, 1], steps=STEPS, seeds=SEEDS)


def opened_sweep(given: Input) -> Work:
    name = ve.sweep(given.data, values=[0.5, 1], steps=2, seeds=SEEDS).name
    return lambda: ve.Sweep.open(name).results()


FUNCTIONS: dict[str, Setup] = {
    "digits": lambda given: ve.digits,
    "shifted_moons": lambda given: partial(ve.shifted_moons, rows=given.rows),
    "load_dataset": lambda given: partial(ve.load_dataset, *given.files),
    "make_dataset": lambda given: partial(
        ve.make_dataset, *sides(given), source_labels=np.arange(given.rows) % 10
    ),
    "open_dataset": lambda given: partial(ve.open_dataset, given.run.data_hash),
    "preset": lambda given: partial(ve.preset, "skada", "mmd"),
    "CORAL": lambda given: partial(ve.CORAL(), *sides(given)),
    "MMD": lambda given: partial(ve.MMD(), *sides(given)),
    "stratify": lambda given: partial(ve.stratify, sides(given)[0], K, ve.CORAL()),
    "plan": lambda given: partial(ve.plan, sides(given)[0], K, ve.CORAL()),
    "plan_pair": lambda given: partial(ve.plan_pair, *sides(given), K, ve.CORAL(), "balanced"),
    "uniform_variance": lambda given: partial(ve.uniform_variance, sides(given)[0], K, ve.MMD()),
    "stratified_variance": lambda given: partial(
        ve.stratified_variance, sides(given)[0], ve.stratify(sides(given)[0], K, ve.MMD()), ve.MMD()
    ),
    "BatchSampler": loop,
    "compare": lambda given: partial(ve.compare, given.data, steps=STEPS, seeds=SEEDS),
    "resume": lambda given: partial(ve.resume, given.stopped_run()),
    "sweep": sweep,
    "Run": lambda given: partial(lambda name: ve.Run.open(name).metrics(), given.run.name),
    "Sweep": opened_sweep,
    "load_model": lambda given: partial(ve.load_model, given.run.model_file()),
    "save_model": lambda given: partial(
        ve.save_model, ve.load_model(given.run.model_file()), given.folder / "model.safetensors"
    ),
    "predict": lambda given: partial(ve.predict, given.run.model_file(), given.data.target),
}


def seconds(work: Work) -> str:
    start = time.perf_counter()
    work()
    return f"{time.perf_counter() - start:.3f}"


def main() -> None:
    everything = {f"vardass {name}": setup for name, setup in COMMAND_LINES.items()} | FUNCTIONS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="time only the rows whose names hold these words")
    names = parser.parse_args().names
    if missing := {*COMMANDS} - {*COMMAND_LINES} | {*ve.__all__} - PLAIN_TYPES - {*FUNCTIONS}:
        raise SystemExit(f"These are not timed yet: {', '.join(sorted(missing))}.")
    share_cores()
    with TemporaryDirectory() as scratch:
        os.environ["VARDASS_HOME"] = scratch
        shapes = {"warm-up": (200, 64), "small": SMALL, "large": LARGE}
        warm_up, *inputs = (Input(Path(scratch, name), *shape) for name, shape in shapes.items())
        for given in (warm_up, *inputs):
            given.folder.mkdir()

        def row(name: str) -> list[str]:
            if name in FUNCTIONS:
                FUNCTIONS[name](warm_up)()
            timed = inputs[:1] if name in WITHOUT_INPUT else inputs
            return [f"`{name}`", *(seconds(everything[name](given)) for given in timed), ""][:3]

        # Functions come first, which leaves the compiled code in its cache for the commands.
        order = sorted(everything, key=lambda name: name not in FUNCTIONS)
        chosen = [name for name in order if not names or any(word in name for word in names)]
        columns = [f"2 × {given.rows:,} × {given.width} (s)" for given in inputs]
        print_table(["interface", *columns], map(row, chosen))


if __name__ == "__main__":
    main()
