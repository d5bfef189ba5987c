"""Adam through torch's fused functional form: `torch.optim.Adam` takes a second to import."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """Each value is updated on its own, so stacked models stay independent."""

    def __init__(self, parameters: Iterable[Tensor], learning_rate: float) -> None:
        """A parameter that has a gradient already keeps it, for each step to overwrite."""
        self._parameters = list(parameters)
        self._accumulating = [p for p in self._parameters if p.grad is None]
        self._learning_rate = learning_rate
        self._means = [torch.zeros_like(p) for p in self._parameters]
        self._squares = [torch.zeros_like(p) for p in self._parameters]
        self._steps = [p.new_zeros(()) for p in self._parameters]

    @property
    def state(self) -> list[Tensor]:
        return [*self._means, *self._squares, *self._steps]

    @torch.no_grad()
    def step(self) -> None:
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in self._parameters]
        adam(
            self._parameters,
            gradients,
            self._means,
            self._squares,
            [],
            self._steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self._learning_rate,
            weight_decay=0,
            eps=1e-8,
            maximize=False,
        )
        for parameter in self._accumulating:
            parameter.grad = None
