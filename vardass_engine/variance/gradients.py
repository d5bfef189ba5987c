"""How far a minibatch's gradient is from the full data's, over a network's parameters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from vardass_engine.discrepancy import Discrepancy
from vardass_engine.errors import InputError
from vardass_engine.randomness import stream
from vardass_engine.sampling import DIAGNOSED
from vardass_engine.tensors import Array
from vardass_engine.variance.domains import Domains
from vardass_engine.variance.measured import ROUNDING
from vardass_engine.variance.reference import Reference
from vardass_engine.variance.survey import Survey

BLOCK_VALUES = 2**20  # of the inputs that pass through the network at once
NO_CLASS = -1

WeightedRows: TypeAlias = tuple[Tensor, Tensor]  # row numbers and their weights


@dataclass(frozen=True, eq=False)
class GradientError:
    """One sampler's batches, for one loss. Values are NaN where the full gradient `g` is zero."""

    relative_errors: np.ndarray  # (batches,), ‖ĝ − g‖ / ‖g‖
    cosines: np.ndarray  # (batches,), between ĝ and g

    @property
    def relative_error(self) -> float:
        """The root mean square over batches."""
        return float(np.sqrt(np.square(self.relative_errors).mean()))

    @property
    def cosine(self) -> float:
        return float(self.cosines.mean())


@dataclass(frozen=True, eq=False)
class GradientErrors:
    discrepancy: dict[str, GradientError]  # by sampler
    task: dict[str, GradientError]  # of the weighted cross-entropy, on the same source batches
    discrepancy_norm: float  # ‖g‖, before any λ
    task_norm: float
    sampled_rows: int | None  # rows a domain behind the discrepancy's g; None if all of them
    sampling_error: float = 0  # the relative error that this leaves in g itself


def gradient_errors(
    embed: Callable[[Tensor], Tensor],
    classify: Callable[[Tensor], Tensor],
    parameters: Sequence[Tensor],
    source: Tensor,
    target: Tensor,
    source_classes: Array,
    discrepancy: Discrepancy,
    k: int,
    batches: int = 48,
    method: str = "refined",
    seed: int = 0,
    samplers: Sequence[str] = DIAGNOSED,
) -> GradientErrors:
    """Each sampler's gradient error on batches of `k` rows a domain. No `.grad` is touched.

    Args:
        embed: rows of `source` or `target` → `(rows, d)` features. A row's features must not
            depend on its batch or on chance, so put dropout and batch norm in eval mode.
        classify: features → `(rows, classes)` logits.
        parameters: those that require no gradient are left out.
        source_classes: `(n,)` class numbers. A row with −1 adds nothing to the task loss.
    """
    if target is None:
        raise InputError("The loss compares two domains, so its gradient needs a target.")
    classes = torch.as_tensor(source_classes, dtype=torch.int64, device=source.device)
    if classes.shape != source.shape[:1]:
        raise InputError(f"{len(source)} source rows need {len(source)} class numbers.")
    trained = [parameter for parameter in parameters if parameter.requires_grad]
    if not trained:
        raise InputError("None of the parameters requires a gradient.")
    with torch.no_grad():
        embedded = [
            torch.cat([embed(block) for block in inputs.split(_block_rows(inputs))])
            for inputs in (source, target)
        ]
    domains = Domains.of(embedded[0], embedded[1], discrepancy, method, seed)
    plans = domains.plans(k, batches, samplers)
    network = _Network(embed, classify, trained, (source, target), classes, domains)

    halves = [network.discrepancy_gradient(rows) for rows in _references(domains, k, seed)]
    full = (halves[0] + halves[-1]) / 2
    every_row = torch.arange(len(source), device=source.device)
    shares = domains.features[0].new_full((len(source),), 1 / len(source))
    full_task = network.task_gradient((every_row, shares))
    of_discrepancy, of_task = {}, {}
    for name, pair in plans.items():
        steps = [[(plan.indices[t], plan.weights[t]) for plan in pair] for t in range(batches)]
        of_discrepancy[name] = _compare(map(network.discrepancy_gradient, steps), full)
        of_task[name] = _compare((network.task_gradient(step[0]) for step in steps), full_task)
    norm = full.norm().item()
    sampled = None if len(halves) == 1 else 2 * domains.exact_rows
    error = (halves[0] - full).norm().item() / (norm or 1)
    return GradientErrors(of_discrepancy, of_task, norm, full_task.norm().item(), sampled, error)


def _references(domains: Domains, k: int, seed: int) -> list[list[WeightedRows]]:
    """Every row of both domains, or else two samples, whose difference shows their error."""
    rng = stream(seed, "reference")

    def draw(survey: Survey) -> WeightedRows:
        within = survey.features, survey.kernel
        if survey.is_exact:
            own = Reference.whole(*within)
        else:
            own = Reference.draw(*within, survey.strata(k).host_members(), domains.exact_rows, rng)
        return own.rows, own.weights

    return [[*map(draw, domains.surveys)] for _ in range(2 if domains.sampled_rows else 1)]


@dataclass(frozen=True, eq=False)
class _Network:
    """Flat gradients of either loss on weighted rows, which pass through it a block at a time."""

    embed: Callable[[Tensor], Tensor]
    classify: Callable[[Tensor], Tensor]
    parameters: list[Tensor]
    inputs: tuple[Tensor, Tensor]
    classes: Tensor
    domains: Domains

    @torch.enable_grad()
    def discrepancy_gradient(self, batch: list[WeightedRows]) -> Tensor:
        # The loss couples all rows, but the chain rule from its gradient in the features does not.
        rows, weights = zip(*batch, strict=True)
        features = [x[own] for x, own in zip(self.domains.features, rows, strict=True)]
        slopes = self._slopes(features, weights)
        return self._gradient_of_sum(
            (self.embed(inputs[block]) * slope).sum()
            for inputs, *side in zip(self.inputs, rows, slopes, strict=True)
            for block, slope in _blocks(inputs, *side)
        )

    @torch.enable_grad()
    def task_gradient(self, batch: WeightedRows) -> Tensor:
        return self._gradient_of_sum(
            (self._task_losses(rows) * weights).sum()
            for rows, weights in _blocks(self.inputs[0], *batch)
        )

    def _slopes(self, features: list[Tensor], weights: Sequence[Tensor]) -> list[Tensor]:
        """In float64, since the slopes of two well-aligned domains nearly cancel."""
        precise = [x.double().requires_grad_() for x in features]
        loss = self.domains.discrepancy(*precise, *weights)
        # Equal domains leave rounding noise, whose ratios would pass for errors.
        scale = self.domains.surveys[0].kernel.diagonal(features[0]).mean().double()
        apart = loss > ROUNDING * (scale + ROUNDING * precise[0].square().mean())
        return [slope.to(features[0]) * apart for slope in torch.autograd.grad(loss, precise)]

    def _task_losses(self, rows: Tensor) -> Tensor:
        logits = self.classify(self.embed(self.inputs[0][rows]))
        return cross_entropy(logits, self.classes[rows], ignore_index=NO_CLASS, reduction="none")

    def _gradient_of_sum(self, terms: Iterable[Tensor]) -> Tensor:
        size = sum(parameter.numel() for parameter in self.parameters)
        total = self.parameters[0].new_zeros(size, dtype=torch.float64)
        for term in terms:
            if term.requires_grad:  # not so where only the classifier is trained
                parts = torch.autograd.grad(term, self.parameters, materialize_grads=True)
                total += torch.cat([part.flatten() for part in parts])
        return total


def _block_rows(inputs: Tensor) -> int:
    return max(BLOCK_VALUES // max(inputs.shape[1:].numel(), 1), 1)


def _blocks(inputs: Tensor, rows: Tensor, values: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    return zip(rows.split(_block_rows(inputs)), values.split(_block_rows(inputs)), strict=True)


def _compare(gradients: Iterable[Tensor], full: Tensor) -> GradientError:
    length = full.norm().item() or np.nan
    distances, along = [], []
    for gradient in gradients:
        distances.append((gradient - full).norm().item())
        along.append((gradient @ full).item() / (gradient.norm().item() or 1))
    return GradientError(np.array(distances) / length, np.array(along) / length)
