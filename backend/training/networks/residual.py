"""The woody clearing paper's network, which is trained from scratch on a user's own pairs."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .base import AlphaHead, Siamese, conv, feature_pyramid

_WIDTHS = 16, 24, 32, 48, 64
_DECODER_WIDTH = 16
_PACKED_LEVEL = 2  # a model file has one array of features, so all five levels take this one's size


class ResidualSiamese(Siamese):
    """A shared residual encoder of five levels, whose two dates are fused at each."""

    crop, window, steps_a_minute = 64, (256, 32), 600

    def __init__(self, bands: int) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            _Block(inputs, outputs) for inputs, outputs in pairwise((bands, *_WIDTHS))
        )
        self.fusion = _Decoder([2 * width for width in _WIDTHS])
        self.change = AlphaHead(_DECODER_WIDTH)
        self.extent = _Decoder(_WIDTHS)
        self.vegetation = nn.Conv2d(_DECODER_WIDTH, 1, 1)

    def levels(self, image: Tensor) -> list[Tensor]:
        """The encoder's features, from fine to coarse."""
        level = 4 * image.clamp(min=1e-6).sqrt()
        levels: list[Tensor] = []
        for block in self.encoder:
            if levels:
                level = functional.max_pool2d(level, 2)
            level = block(level)
            levels.append(level)
        return levels

    def fuse(self, before: Sequence[Tensor], after: Sequence[Tensor], alpha: Tensor) -> Tensor:
        """Logits of clearing, from two dates' levels."""
        both = [torch.cat(level, 1) for level in zip(before, after, strict=True)]
        logits: Tensor = self.change([self.fusion(both)], alpha)
        return logits.float()

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        levels = self.levels(image)
        packed = [_resized(level, depth - _PACKED_LEVEL) for depth, level in enumerate(levels)]
        return self.vegetation(self.extent(levels)).float(), torch.cat(packed, 1)

    def compare(
        self,
        before: Tensor,
        after: Tensor,
        before_forest: Tensor,
        after_forest: Tensor,
        alpha: Tensor,
    ) -> Tensor:
        return self.fuse(_unpacked(before), _unpacked(after), alpha)


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.entry = conv(inputs, outputs, 3)
        self.residual = conv(outputs, outputs, 3)

    def forward(self, features: Tensor) -> Tensor:
        entered: Tensor = self.entry(features)
        return torch.add(entered, self.residual(entered))


class _Decoder(nn.Module):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(conv(width, _DECODER_WIDTH, 1) for width in widths)
        self.merges = nn.ModuleList(conv(_DECODER_WIDTH, _DECODER_WIDTH, 3) for _ in widths[1:])

    def forward(self, levels: Sequence[Tensor]) -> Tensor:
        return feature_pyramid(levels, self.laterals, self.merges)


def _resized(level: Tensor, doublings: int) -> Tensor:
    """Trades channels for pixels, and loses nothing."""
    if doublings < 0:
        return functional.pixel_unshuffle(level, 2**-doublings)
    return functional.pixel_shuffle(level, 2**doublings)


def _unpacked(features: Tensor) -> list[Tensor]:
    sizes = [width * 4**_PACKED_LEVEL // 4**depth for depth, width in enumerate(_WIDTHS)]
    parts = torch.split(features, sizes, 1)
    return [_resized(part, _PACKED_LEVEL - depth) for depth, part in enumerate(parts)]
