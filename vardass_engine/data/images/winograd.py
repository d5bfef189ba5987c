"""Frozen 3 × 3 convolutions with a quarter of the multiplications, for embedding on a CPU.

A CPU's direct convolution already runs near its peak rate, so only less arithmetic is quicker.
Winograd's F(4 × 4, 3 × 3) (Lavin and Gray, 2016) gives each 4 × 4 tile of output from a 6 × 6 tile
d of input and a filter g as Aᵀ[(G g Gᵀ) ⊙ (Bᵀ d B)]A: 36 products instead of 144.
"""

import torch
from torch import Tensor, nn

_OUT, _IN = 4, 6  # the sides of a tile
_LEAST_CHANNELS = 128  # below this, the transforms cost more than they save
_LEAST_TILES = 16  # and below this, so does reading the four times larger filters
# Interpolation points, besides infinity. Reciprocal pairs near 1 keep float32's rounding small.
_POINTS = (0.0, 2 / 3, -2 / 3, 3 / 2, -3 / 2)


def _evaluation(terms: int) -> Tensor:
    """`(6, terms)`: from a polynomial's coefficients to its values at the points."""
    finite = torch.tensor(_POINTS, dtype=torch.float64)[:, None] ** torch.arange(terms)
    return torch.cat([finite, torch.eye(terms, dtype=torch.float64)[-1:]])


def _in_two_dimensions(transform: Tensor) -> Tensor:
    return torch.kron(transform.contiguous(), transform.contiguous()).float()


class WinogradConvolution(nn.Module):
    def __init__(self, direct: nn.Conv2d) -> None:
        super().__init__()
        self.direct = direct
        self.to_points = _in_two_dimensions(_evaluation(_IN).inverse().T)  # Bᵀ ⊗ Bᵀ
        self.to_pixels = _in_two_dimensions(_evaluation(_OUT).T)  # Aᵀ ⊗ Aᵀ
        taps = direct.weight.detach().permute(2, 3, 1, 0).flatten(0, 1)
        self.filters = torch.tensordot(_in_two_dimensions(_evaluation(3)), taps, 1)  # (36, in, out)

    def forward(self, maps: Tensor) -> Tensor:
        """`(n, in, height, width) → (n, out, height, width)`, channels last in memory."""
        count, channels, height, width = maps.shape
        down, across = -(-height // _OUT), -(-width // _OUT)
        if count * down * across < _LEAST_TILES or min(height, width) < _OUT:
            return self.direct(maps)
        margins = (0, 0, 1, across * _OUT - width + 1, 1, down * _OUT - height + 1)
        padded = nn.functional.pad(maps.permute(0, 2, 3, 1), margins)
        tiles = padded.unfold(1, _IN, _OUT).unfold(2, _IN, _OUT).permute(4, 5, 0, 1, 2, 3)
        values = (self.to_points @ tiles.reshape(_IN**2, -1)).view(_IN**2, -1, channels)
        pixels = self.to_pixels @ torch.bmm(values, self.filters).flatten(1)
        pixels = pixels.view(_OUT, _OUT, count, down, across, -1).permute(2, 3, 0, 4, 1, 5)
        result = pixels.reshape(count, down * _OUT, across * _OUT, -1)[:, :height, :width]
        if self.direct.bias is not None:
            result += self.direct.bias
        return result.contiguous().permute(0, 3, 1, 2)


def use_winograd(network: nn.Module) -> None:
    """Replace the convolutions that gain by it. The network can no longer be trained or moved."""
    for name, child in network.named_children():
        # Subclasses pad or standardise in their own ways.
        if type(child) is nn.Conv2d and _gains(child):
            setattr(network, name, WinogradConvolution(child))
        else:
            use_winograd(child)


def _gains(layer: nn.Conv2d) -> bool:
    shape = (layer.kernel_size, layer.stride, layer.padding, layer.dilation, layer.groups)
    return (
        shape == ((3, 3), (1, 1), (1, 1), (1, 1), 1)
        and layer.padding_mode == "zeros"
        and min(layer.in_channels, layer.out_channels) >= _LEAST_CHANNELS
    )
