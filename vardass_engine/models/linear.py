"""One linear layer for each of many models."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from vardass_engine.randomness import stream

ALL = slice(None)


class StackedLinear(nn.Module):
    """Each model's is initialised as `nn.Linear` is, from that model's seed."""

    def __init__(self, name: str, inputs: int, outputs: int, seeds: Sequence[int]) -> None:
        super().__init__()
        bound, shape = inputs**-0.5, (outputs, inputs + 1)
        values = torch.stack(
            [torch.from_numpy(stream(seed, name).uniform(-bound, bound, shape)) for seed in seeds]
        ).float()
        self.weight = nn.Parameter(values[..., :-1].clone())
        self.bias = nn.Parameter(values[..., -1].clone())
        self._overwrites = False

    def overwrite_gradients(self) -> None:
        """From now on a backward pass replaces its models' part of `.grad`, which stays in place.

        Autograd would allocate each gradient anew and then transpose it, which with wide inputs
        is most of a step. A model must then pass through the layer only once in a step.
        """
        self._overwrites = True
        for parameter in self.parameters():
            parameter.grad = torch.zeros_like(parameter)

    def forward(self, x: Tensor, models: slice) -> Tensor:
        affine = _Overwriting.apply if self._overwrites else _affine
        return affine(x, self.weight, self.bias, models)


def _affine(x: Tensor, weight: Tensor, bias: Tensor, models: slice) -> Tensor:
    return torch.baddbmm(bias[models, None], x, weight[models].mT)


class _Overwriting(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, models: slice) -> Tensor:
        ctx.save_for_backward(x)
        ctx.layer = weight, bias, models
        return _affine(x, weight, bias, models)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, None, None, None]:
        (x,), (weight, bias, models) = ctx.saved_tensors, ctx.layer
        torch.bmm(upstream.mT, x, out=weight.grad[models])
        torch.sum(upstream, 1, out=bias.grad[models])
        return upstream @ weight[models] if ctx.needs_input_grad[0] else None, None, None, None
