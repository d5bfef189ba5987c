"""The batch sampler: which rows each step takes, and where training has got to."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Sampler

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.errors import InputError, require_count, require_known
from vardass_engine.loop.embedding import Embedder
from vardass_engine.loop.loader import Loader
from vardass_engine.loop.ranks import Ranks
from vardass_engine.loop.rounds import Round, plan_round
from vardass_engine.loop.rows import Draw, count_rows
from vardass_engine.randomness import stream
from vardass_engine.sampling import SAMPLERS
from vardass_engine.sampling.base import SIDES
from vardass_engine.sampling.planning import make_sampler
from vardass_engine.strata import METHODS

FEWEST_EMBEDDED_ROWS = 1024  # by default


class BatchSampler(Sampler[Draw]):
    """Weighted batches of two map-style datasets, planned every `T` steps on a model's features.

    Args:
        model: maps inputs to the features that the discrepancy acts on.
        batch_size: rows a domain in each batch, over all ranks together.
        steps: batches in one pass of the loader. By default, the source's rows over `batch_size`.
        embed: a collated batch → its features. By default, `model` on the batch's first element.
        embed_rows: the most rows a domain that a rebuild embeds, other ones each time. By
            default as many as `T` steps train on, and no fewer than `FEWEST_EMBEDDED_ROWS`.
        embed_from: the same source and target without augmentation, to embed in their place.
        seed: by default, the one last given to `torch.manual_seed`.
        group: the process group that shares each batch. By default, every process.
    """

    def __init__(
        self,
        source: Any,
        target: Any,
        model: nn.Module,
        discrepancy: Discrepancy,
        batch_size: int,
        *,
        steps: int | None = None,
        rebuild_every: int = 100,
        sampler: str = "stratified",
        method: str = "refined",
        embed: Callable[[Any], Tensor] | None = None,
        embed_rows: int | None = None,
        embed_from: tuple[Any, Any] | None = None,
        seed: int | None = None,
        group: Any = None,
    ) -> None:
        self.datasets = {"source": source, "target": target}
        sizes = [count_rows(dataset, side) for side, dataset in self.datasets.items()]
        plain = dict(zip(SIDES, embed_from, strict=True)) if embed_from else self.datasets
        if [count_rows(dataset, side) for side, dataset in plain.items()] != sizes:
            raise InputError("embed_from must hold the same rows as the source and the target.")
        if not isinstance(model, nn.Module):
            raise InputError("model must be an nn.Module. Give a function as embed, beside it.")
        if not isinstance(discrepancy, Discrepancy):
            raise InputError("discrepancy must be one such as CORAL(), MMD() or a preset.")
        require_known("sampler", sampler, SAMPLERS)
        require_known("strata method", method, METHODS)
        require_count("batch_size", batch_size)
        require_count("rebuild_every", rebuild_every)
        if steps is None:
            steps = max(sizes[0] // batch_size, 1)
        if embed_rows is None:
            embed_rows = max(rebuild_every * batch_size, FEWEST_EMBEDDED_ROWS)
        if seed is None:
            seed = torch.initial_seed()
        require_count("steps", steps)
        require_count("embed_rows", embed_rows, least=batch_size)
        require_count("seed", seed, least=0)

        self.discrepancy, self.sampler, self.method = discrepancy, sampler, method
        self.batch_size, self.rebuild_every = int(batch_size), int(rebuild_every)
        self.steps, self.embed_rows, self.seed = int(steps), int(embed_rows), int(seed)
        self.embedder, self.group = Embedder(model, embed, plain, self.batch_size), group
        self.step = 0  # the batches that the loop has received, which workers run ahead of
        self._rounds: dict[int, Round] = {}  # the one in use, and any that workers have reached

    def loader(self, **options: Any) -> DataLoader:
        """A DataLoader of `Batch`es, with options such as `num_workers` and `collate_fn`."""
        return Loader(self, **options)

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[Draw]:
        """The rest of the current pass. The next one carries on from there."""
        ranks = self.ranks()
        for step in range(self.step, (self.step // self.steps + 1) * self.steps):
            number, turn = divmod(step, self.rebuild_every)
            if number not in self._rounds:
                self._rounds[number] = self._rebuild(number, ranks)
            planned = self._rounds[number]
            rows = {side: own[turn].tolist() for side, own in planned.indices.items()}
            yield Draw(
                {side: own[ranks.part(len(own))] for side, own in rows.items()},
                {side: own[turn].tolist() for side, own in planned.weights.items()},
                step,
            )

    def receive(self, draw: Draw) -> Round:
        """Count a batch as having reached the loop, and return the round that planned it."""
        if draw.step != self.step:
            raise InputError(
                "The sampler moved during this pass, by another pass or a loaded state. "
                "Start a new pass over the loader."
            )
        number = draw.step // self.rebuild_every
        self._rounds.pop(number - 1, None)
        self.step += 1
        return self._rounds[number]

    def ranks(self) -> Ranks:
        return Ranks.of(self.group, self.embedder.device)

    def layout(self) -> dict[str, int]:
        """What a plan's shape and row numbers depend on."""
        sizes = {f"{side} rows": len(dataset) for side, dataset in self.datasets.items()}
        return sizes | {"batch_size": self.batch_size, "rebuild_every": self.rebuild_every}

    def state_dict(self) -> dict[str, Any]:
        """Numbers and tensors from which a sampler continues after the last batch received."""
        rounds = {number: asdict(planned) for number, planned in self._rounds.items()}
        return {"layout": self.layout(), "seed": self.seed, "step": self.step, "rounds": rounds}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if not {"layout", "seed", "step", "rounds"} <= state.keys():
            raise InputError("This is not the state of a BatchSampler.")
        for name, value in self.layout().items():
            if (saved := state["layout"][name]) != value:
                raise InputError(f"The state was saved with {name} = {saved}, not {value}.")
        self.seed, self.step = state["seed"], state["step"]
        self._rounds = {number: Round.load(saved) for number, saved in state["rounds"].items()}

    def _rebuild(self, number: int, ranks: Ranks) -> Round:
        # A new sampler each time depends only on its seed, so it has no state to save.
        seed = int(ranks.from_first(torch.tensor(stream(self.seed, "rounds").integers(2**62))))
        sampler = make_sampler(self.sampler, self.batch_size, seed + number, self.method)
        return plan_round(
            sampler,
            self.embedder,
            self.discrepancy,
            self.rebuild_every,
            self.embed_rows,
            ranks,
            number,
            seed,
        )
