"""Time of a user's loop with BatchSampler, beside the same loop on two plain DataLoaders.

python -m benchmarks.loop [--device cuda]

Variance is that of the batches' mean embedding, on the plain loop's trained features.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, TensorDataset

import vardass_engine as ve
from benchmarks.tables import print_table
from vardass_engine.models.encoders import backbone

K, T, WIDTH = 32, 100, 32
CORAL = ve.CORAL()
VARIANTS: dict[str, dict[str, Any]] = {
    "uniform": {"sampler": "uniform"},
    "stratified": {},
    "stratified, embed_rows=512": {"embed_rows": 512},
}


@dataclass(frozen=True)
class Case:
    name: str
    front: Callable[[], nn.Module]
    width: int
    steps: int
    inputs: str  # the domains' "features" or "images"
    copies: int = 1  # of every row

    def datasets(self) -> list[TensorDataset]:
        made = []
        for domain in ve.digits().domains.values():
            x = torch.tensor(getattr(domain, self.inputs))
            x = x.float() if self.inputs == "features" else x
            y = torch.tensor(domain.class_numbers(domain.classes))
            made.append(TensorDataset(*(torch.cat([rows] * self.copies) for rows in (x, y))))
        return made


def mlp() -> nn.Module:
    return nn.Sequential(nn.LayerNorm(64), nn.Linear(64, 128), nn.ReLU())


CASES = (
    Case("MLP", mlp, 128, 1000, "features"),
    Case("MLP, a million source rows", mlp, 128, 1000, "features", copies=200),
    Case("ResNet-18, 32 px", lambda: backbone("resnet18", 32, pretrained=False), 512, T, "images"),
)


def train(
    case: Case, device: str, settings: dict[str, Any] | None, steps: int
) -> tuple[float, nn.Module]:
    """Seconds, and the trained encoder. Without `settings`, on plain DataLoaders."""
    torch.manual_seed(0)
    source, target = case.datasets()
    norm = nn.LayerNorm(WIDTH, elementwise_affine=False)
    encoder = nn.Sequential(case.front(), nn.Linear(case.width, WIDTH), norm).to(device)
    head = nn.Linear(WIDTH, 10).to(device)
    optimiser = torch.optim.Adam([*encoder.parameters(), *head.parameters()], lr=1e-3)

    def step(own: list[Tensor], other: list[Tensor], task: Callable, gap: Callable) -> Tensor:
        z, z_t = encoder(torch.cat([own[0], other[0]]).to(device)).chunk(2)
        loss = task(cross_entropy(head(z), own[1].to(device), reduction="none")) + gap(z, z_t)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss.detach()

    start = time.perf_counter()
    if settings is None:
        for own, other in islice(zip(epochs(source), epochs(target), strict=True), steps):
            loss = step(own, other, torch.mean, CORAL)
    else:
        for batch in sampler(source, target, encoder, steps, settings).loader():
            loss = step(batch.source, batch.target, batch.task_loss, batch.discrepancy)
    loss.item()  # waits for a GPU
    return time.perf_counter() - start, encoder


def epochs(dataset: TensorDataset) -> Iterator[list[Tensor]]:
    return chain.from_iterable(repeat(DataLoader(dataset, K, shuffle=True, drop_last=True)))


def sampler(source: Any, target: Any, model: nn.Module, steps: int, settings: dict) -> Any:
    return ve.BatchSampler(
        source, target, model, CORAL, K, steps=steps, rebuild_every=T, **settings
    )


@torch.no_grad()
def variance(case: Case, encoder: nn.Module, device: str, settings: dict[str, Any]) -> float:
    """`Var_s + Var_t` over ten rebuilds, with the error of the embedded sample included."""
    inputs = [dataset.tensors[0] for dataset in case.datasets()]
    z = [torch.cat([encoder(x.to(device)).cpu() for x in own.split(1024)]) for own in inputs]
    sides = {"source": z[0], "target": z[1]}
    moments = {side: (own.mean(0), own.T.cov(correction=0)) for side, own in sides.items()}
    total = 0.0
    for batch in sampler(z[0], z[1], nn.Identity(), 10 * T, settings).loader():
        for side, (centre, covariance) in moments.items():
            rows, weights = getattr(batch, side) - centre, batch.weights(side)
            error = (rows.T * weights) @ rows - covariance
            total += float(error.square().mean() + (weights @ rows).square().mean())
    return total / (10 * T)


def measure(case: Case, device: str) -> Iterator[list[str]]:
    train(case, device, {"embed_rows": 2 * K}, 2)  # loads compiled code
    plain, encoder = train(case, device, None, case.steps)
    yield [case.name, "plain DataLoaders", f"{plain:.2f}", "1", ""]
    noise = {name: variance(case, encoder, device, own) for name, own in VARIANTS.items()}
    for name, settings in VARIANTS.items():
        seconds, _ = train(case, device, settings, case.steps)
        figures = seconds, seconds / plain, noise[name] / noise["uniform"]
        yield ["", name, *(f"{value:.2f}" for value in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device
    print_table(
        ["network", "batches", "seconds", "time ÷ plain", "variance ÷ uniform"],
        (row for case in CASES for row in measure(case, device)),
    )


if __name__ == "__main__":
    main()
