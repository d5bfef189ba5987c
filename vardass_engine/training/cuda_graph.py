"""Replaying a step as one CUDA graph. A small network's step is mostly the cost of launches."""

from collections.abc import Callable

import torch
from torch import Tensor

WARM_UP_CALLS = 3  # libraries allocate their workspaces on first use, which a capture forbids


class Graphed:
    """Calls `function(*tensors)`, which must return nothing and never wait for the GPU.

    Only what differs between calls must be among the arguments, and keep its shape. Python
    numbers and the addresses of all other tensors are fixed once the graph is captured.
    """

    def __init__(self, function: Callable[..., None], device: torch.device) -> None:
        self._function, self._device = function, device
        self._stream, self._graph = torch.cuda.Stream(device), torch.cuda.CUDAGraph()
        self._inputs: list[Tensor] = []
        self._calls = 0

    def __call__(self, *tensors: Tensor) -> None:
        self._calls += 1
        if self._calls <= WARM_UP_CALLS:
            self._warm_up(tensors)
            return
        if not self._inputs:
            self._capture(tensors)
        for kept, new in zip(self._inputs, tensors, strict=True):
            kept.copy_(new)
        self._graph.replay()

    def _warm_up(self, tensors: tuple[Tensor, ...]) -> None:
        main = torch.cuda.current_stream(self._device)
        self._stream.wait_stream(main)
        with torch.cuda.stream(self._stream):
            self._function(*tensors)
        main.wait_stream(self._stream)

    def _capture(self, tensors: tuple[Tensor, ...]) -> None:
        self._inputs = [tensor.clone() for tensor in tensors]
        # Other threads, such as the app's pages, may use the card meanwhile.
        capturing = torch.cuda.graph(
            self._graph, stream=self._stream, capture_error_mode="thread_local"
        )
        with torch.cuda.device(self._device), capturing:
            self._function(*self._inputs)
