"""Many independent networks of one architecture, which advance in batched operations."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from vardass_engine.models.architecture import Architecture
from vardass_engine.models.linear import ALL, StackedLinear

LAYERS = ("hidden", "bottleneck", "classifier")


class Stack(nn.Module):
    """MLPs on feature vectors. Models with the same seed start from the same weights.

    The bottleneck ends in a layer norm without parameters, so that a model cannot lower the
    discrepancy by shrinking its features.
    """

    def __init__(self, architecture: Architecture, seeds: Sequence[int], width: int = 0) -> None:
        super().__init__()
        self.architecture = architecture
        self.count = len(seeds)
        hidden, bottleneck = architecture.hidden, architecture.bottleneck
        self.hidden = StackedLinear("hidden", width or architecture.inputs, hidden, seeds)
        self.bottleneck = StackedLinear("bottleneck", hidden, bottleneck, seeds)
        self.classifier = StackedLinear("classifier", bottleneck, architecture.classes, seeds)

    def groups(self, models: slice) -> list[tuple[slice, slice]]:
        """Those of `models` that take a step in one pass: their places in all, and in `models`."""
        return [(models, ALL)]

    def overwrite_gradients(self) -> None:
        for layer in (self.hidden, self.bottleneck, self.classifier):
            layer.overwrite_gradients()

    def forward(self, inputs: Tensor, models: slice = ALL) -> Tensor:
        """Bottleneck features: `(models, rows, ...) → (models, rows, bottleneck)`."""
        features = self.bottleneck(self.hidden(inputs, models).relu_(), models)
        return nn.functional.layer_norm(features, features.shape[-1:])

    @torch.no_grad()
    def embed(self, inputs: Tensor, models: slice = ALL, rows: Tensor | None = None) -> Tensor:
        """`(n, ...) → (models, n, bottleneck)`, or each model's own `(models, m)` rows of them."""
        count = len(range(self.count)[models])
        size = self.rows_at_once(count)
        if rows is None:
            blocks = (block.expand(count, *block.shape) for block in inputs.split(size))
        else:
            blocks = (inputs[block] for block in rows.split(size, 1))
        return torch.cat([self(block, models) for block in blocks], 1)

    @torch.no_grad()
    def predict(self, inputs: Tensor) -> Tensor:
        """Class numbers: `(n, ...) → (models, n)`."""
        blocks = inputs.split(self.rows_at_once(self.count))
        return torch.cat([self.classifier(self.embed(x), ALL).argmax(-1) for x in blocks], 1)

    def rows_at_once(self, models: int) -> int:
        activations = 2**27 if self.hidden.weight.is_cuda else 2**20
        return max(activations // (models * self.architecture.hidden), 64)

    def backbone_parameters(self) -> list[nn.Parameter]:
        """The pretrained parameters, which take smaller steps than the rest."""
        return []

    def weights_of(self, model: int) -> dict[str, Tensor]:
        """One model's state dict, named and shaped as for plain `nn.Linear` layers."""
        return {
            f"{layer}.{name}": values[model]
            for layer in LAYERS
            for name, values in self.get_submodule(layer).state_dict().items()
        }

    @torch.no_grad()
    def load_weights(self, weights: dict[str, Tensor]) -> None:
        """Give every model the same state dict."""
        for model in range(self.count):
            for name, values in self.weights_of(model).items():
                values.copy_(weights[name])
