"""What every network offers, and the layers that they share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class Network(nn.Module, ABC):
    """Parameters whose names hold "backbone." are pretrained, and learn more slowly."""

    crop: int  # the side of its training crops
    window: tuple[int, int] | None = None  # a fixed side and margin, where it takes no other
    steps_a_minute: int  # what two recent CPU cores manage, with some to spare
    takes_bfloat16 = True
    vegetation: nn.Conv2d  # the last layer, which reads the last channels of the features

    @abstractmethod
    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of vegetation at the size of the image, and the features behind them."""


class Siamese(Network):
    """A network that also compares two dates' features."""

    @abstractmethod
    def compare(
        self,
        before: Tensor,
        after: Tensor,
        before_forest: Tensor,
        after_forest: Tensor,
        alpha: Tensor,
    ) -> Tensor:
        """Logits of woody cover that stands in `before` and is gone in `after`."""


class AlphaHead(nn.Module):
    """A last layer that is told alpha, the weight of a miss against a false alarm."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.hidden = nn.Conv2d(channels, 16, 1)
        self.steer = nn.Linear(1, 16, bias=False)
        self.out = nn.Conv2d(16, 1, 1)

    def forward(self, features: Sequence[Tensor], alpha: Tensor) -> Tensor:
        steer = self.steer(alpha.log()[:, None])[..., None, None]
        logits: Tensor = self.out(functional.relu(conv_on_parts(self.hidden, features) + steer))
        return logits


def standardised(image: Tensor) -> Tensor:
    """Scaled as ImageNet's networks expect, with no data left at 0."""
    return (image - 0.45) / 0.225 * torch.sign(image)


def conv(inputs: int, outputs: int, size: int) -> nn.Module:
    """A convolution with batch normalisation and ReLU."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


def conv_on_parts(layer: Any, parts: Sequence[Tensor]) -> Tensor:
    """A 1 x 1 convolution of the parts' channels together, without the cost of joining them."""
    weights = layer.weight.split([int(part.shape[1]) for part in parts], 1)
    total = functional.conv2d(parts[0], weights[0], layer.bias)
    for part, weight in zip(parts[1:], weights[1:], strict=True):
        total = total + functional.conv2d(part, weight)
    return total


def feature_pyramid(
    levels: Sequence[Tensor], laterals: nn.ModuleList, merges: nn.ModuleList
) -> Tensor:
    """Merge top-down. `levels` run from fine to coarse, each half as wide as the last."""
    *finer, features = (lateral(level) for lateral, level in zip(laterals, levels, strict=True))
    for merge in merges:
        features = merge(finer.pop() + functional.interpolate(features, scale_factor=2.0))
    merged: Tensor = features
    return merged


def upsampled(values: Tensor, times: int) -> Tensor:
    """Bilinear, as arithmetic on whole rows: the runtimes' Resize is slow on a few channels."""
    wider = _more_rows(values.float().transpose(2, 3), times).transpose(2, 3)
    return _more_rows(wider, times)


def _more_rows(values: Tensor, times: int) -> Tensor:
    """Each new row is an old one, plus a share of the step to its neighbour."""
    offsets = values.new_tensor([[(row + 0.5) / times - 0.5] for row in range(times)])
    rises = functional.pad(values[:, :, 1:] - values[:, :, :-1], (0, 0, 1, 1))[:, :, :, None]
    above = rises[:, :, :-1] * offsets.clamp(max=0)
    below = rises[:, :, 1:] * offsets.clamp(min=0)
    return (values[:, :, :, None] + above + below).flatten(2, 3)
