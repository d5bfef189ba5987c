"""Rewriting a backbone that will only embed, so that it gives the same features sooner."""

from itertools import pairwise

import torch
from timm.models import ResNet
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from vardass_engine.data.images.winograd import use_winograd
from vardass_engine.models.encoders import Encoder


def freeze(encoder: Encoder, device: torch.device) -> Encoder:
    """Changes the encoder in place. Afterwards it can't be trained, saved or moved."""
    # Other families may not call their layers in the order, or the way, that they declare them.
    if type(encoder.network) is ResNet:
        _fold_batch_norm(encoder.network)
        if device.type == "cpu":
            use_winograd(encoder.network)
    for layer in encoder.modules():
        if isinstance(layer, nn.Conv2d):
            layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
    return encoder.to(device)


def _fold_batch_norm(network: nn.Module) -> None:
    for block in list(network.modules()):
        for (first, convolution), (second, norm) in pairwise(list(block.named_children())):
            if type(convolution) is nn.Conv2d and type(norm) is nn.BatchNorm2d:
                setattr(block, first, fuse_conv_bn_eval(convolution, norm))
                setattr(block, second, nn.Identity())
