"""Networks that turn uint8 images into vectors: any timm backbone, or a small CNN."""

from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from vardass_engine.errors import InputError
from vardass_engine.guests import require_offered
from vardass_engine.randomness import stream

CNN_CHANNELS = (3, 32, 64, 64)
CNN_GRID = 2


class Encoder(nn.Module):
    """`(n, side, side, 1 or 3) uint8 → (n, width)`, in mixed precision on a GPU.

    It stays in evaluation mode. Batch statistics would be unweighted, and so biased under a
    stratified batch; frozen batch-norm is the same function in every arm and at every rebuild.
    """

    def __init__(
        self, network: nn.Module, side: int, mean: Sequence[float], deviation: Sequence[float]
    ) -> None:
        super().__init__()
        self.network, self.side = network.eval(), side
        self._mean, self._deviation = (
            255 * torch.tensor(v)[:, None, None] for v in (mean, deviation)
        )
        with torch.no_grad():
            self.width: int = self(torch.zeros(1, side, side, 3, dtype=torch.uint8)).shape[1]

    def forward(self, images: Tensor) -> Tensor:
        pixels = images.permute(0, 3, 1, 2).float()
        if images.shape[1] != self.side:
            pixels = nn.functional.interpolate(pixels, self.side, mode="bilinear", antialias=True)
        pixels = (pixels - self._mean.to(pixels)) / self._deviation.to(pixels)
        # bfloat16 has float32's range, so it needs no loss scaling.
        mixed = pixels.is_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
        with torch.autocast(pixels.device.type, torch.bfloat16, enabled=mixed):
            return self.network(pixels.contiguous(memory_format=torch.channels_last)).float()


def small_cnn(side: int, seed: int) -> Encoder:
    """Three blocks of convolution, group norm, ReLU and pooling."""
    layers: list[nn.Module] = []
    for block, (inputs, outputs) in enumerate(pairwise(CNN_CHANNELS)):
        convolution = nn.utils.skip_init(nn.Conv2d, inputs, outputs, 3, padding=1, bias=False)
        bound = (9 * inputs) ** -0.5
        values = stream(seed, f"convolution {block}").uniform(
            -bound, bound, (outputs, inputs, 3, 3)
        )
        convolution.weight.data.copy_(torch.from_numpy(values))
        layers += [
            convolution,
            nn.GroupNorm(8, outputs),
            nn.ReLU(),
            nn.MaxPool2d(2, ceil_mode=True),
        ]
    network = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(CNN_GRID), nn.Flatten())
    return Encoder(network, side, [0.5] * 3, [0.5] * 3)


def native_side(name: str) -> int:
    """The image side on which the backbone was trained."""
    return _configuration(name).input_size[-1]


def evaluation_crop(name: str, side: int) -> Callable[[Any], Tensor]:
    """The backbone's own resize and crop, from a Pillow image to `(side, side, 3) uint8`."""
    from timm.data import create_transform

    configuration = _configuration(name)
    transform = create_transform(
        side,
        interpolation=configuration.interpolation,
        crop_pct=configuration.crop_pct,
        crop_mode=configuration.crop_mode,
        normalize=False,
    )
    return lambda image: transform(image).permute(1, 2, 0)


def backbone(
    name: str, side: int, weights: Mapping[str, Tensor] | None = None, *, pretrained: bool = True
) -> Encoder:
    """A timm model without its classifier. Without `weights`, pretrained ones are downloaded."""
    import timm

    require_offered(name)
    configuration = _configuration(name)
    try:
        network = timm.create_model(name, pretrained=pretrained and weights is None, num_classes=0)
    except Exception as error:  # the hub client has its own errors for each way to fail
        cause = str(error).partition("\n")[0][:200]
        raise InputError(
            f"The pretrained weights of {name} could not be fetched ({cause}). Connect to the "
            "internet once, or give a file of local weights."
        ) from error
    if weights is not None:
        _load(network, weights, name)
    must_resize = configuration.fixed_input_size and side != native_side(name)
    resize = getattr(network, "set_input_size", None)  # resamples a transformer's positions
    if must_resize and resize is None:
        raise InputError(f"{name} takes images of {native_side(name)} pixels only, not {side}.")
    try:
        if must_resize and resize:
            resize(img_size=(side, side))
        return Encoder(network, side, configuration.mean, configuration.std)
    except (RuntimeError, AssertionError) as error:
        raise InputError(
            f"{name} can't take images of {side} pixels. Its own size is {native_side(name)}."
        ) from error


def _configuration(name: str) -> Any:
    import timm

    # Only registered names: a prefix such as hf-hub: would let a model file choose what is fetched.
    architecture = name.partition(".")[0]
    known = {architecture, *timm.list_pretrained(f"{architecture}.*")}
    if name not in known or not timm.is_model(architecture):
        near = (
            ", ".join(get_close_matches(name.lower(), timm.list_models(), 5))
            or "resnet18, resnet50"
        )
        raise InputError(f"{name!r} is not the name of a timm backbone. Some that are: {near}.")
    return timm.get_pretrained_cfg(name)


def _load(network: nn.Module, weights: Mapping[str, Tensor], name: str) -> None:
    """The file may also hold a classifier, which is left out. Nothing else may differ."""
    wanted = network.state_dict()
    weights = _unnest(weights, [key for key, values in wanted.items() if values.ndim])
    classifiers = network.pretrained_cfg["classifier"]  # type: ignore[index]
    head = (classifiers,) if isinstance(classifiers, str) else tuple(classifiers)
    differing = [
        *(
            k
            for k, v in wanted.items()
            if v.ndim and (k not in weights or weights[k].shape != v.shape)
        ),
        *(key for key in weights if key not in wanted and not key.startswith(head)),
    ]
    if differing:
        raise InputError(
            f"The weights are not those of a {name}: {len(differing)} tensors are missing, extra "
            f"or of another shape, the first being {differing[0]!r}. Name their backbone."
        )
    network.load_state_dict({key: weights.get(key, value) for key, value in wanted.items()})


def _unnest(weights: Mapping[str, Tensor], keys: list[str]) -> Mapping[str, Tensor]:
    """The backbone's part of a larger model, where its names have a prefix such as `encoder.`."""
    prefixes = [name.removesuffix(keys[0]) for name in weights if name.endswith(keys[0])]
    whole = [prefix for prefix in prefixes if all(prefix + key in weights for key in keys)]
    if len(whole) > 1:
        raise InputError(
            f"The weights hold several backbones ({', '.join(whole)}). Save the one to use alone."
        )
    prefix = whole[0] if whole else ""
    return {k.removeprefix(prefix): values for k, values in weights.items() if k.startswith(prefix)}
