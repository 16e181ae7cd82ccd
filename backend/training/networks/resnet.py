"""U-Net and DeepLabV3+ on ResNet-18, for red, green and blue. They have no change stage."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from .base import Network, standardised, upsampled


class ResNetDecoder(Network):
    """One of `segmentation_models_pytorch`'s decoders, on ResNet-18."""

    crop, window, steps_a_minute = 128, (512, 32), 300
    _stride = 1

    def __init__(self, architecture: str, weights: Path | None, **options: Any) -> None:
        from segmentation_models_pytorch import create_model  # takes seconds to load

        super().__init__()
        whole = create_model(architecture, "resnet18", encoder_weights=None, **options)
        if weights:
            whole.encoder.load_state_dict(load_file(weights))
        self.backbone, self.decoder = whole.encoder, whole.decoder
        self.vegetation = nn.Conv2d(whole.segmentation_head[0].in_channels, 1, 1)

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = self._features(standardised(image))
        return upsampled(self.vegetation(features), self._stride), features

    def _features(self, image: Tensor) -> Tensor:
        features: Tensor = self.decoder(self.backbone(image))
        return features


class DeepLab(ResNetDecoder):
    """Sees squares the size of its crops. On wider ones it takes everything for vegetation."""

    window, steps_a_minute, _stride = (128, 16), 150, 4
    takes_bfloat16 = False  # torch's bf16 CPU kernel gives dilated convolutions NaN gradients

    def __init__(self, weights: Path | None) -> None:
        # The usual dilation rates reach past the edge of so small a square.
        super().__init__("deeplabv3plus", weights, decoder_atrous_rates=(1, 2, 3))
        # Its separable layers have so little variance that batch normalisation's initial
        # statistics would outlast a short training. So they start from the first batches' mean.
        for layer in self.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.reset_running_stats()
                layer.register_forward_pre_hook(_average_first_batches)

    def _features(self, image: Tensor) -> Tensor:
        height, width = map(int, image.shape[2:])
        padded = functional.pad(image, (0, -width % self.crop, 0, -height % self.crop))
        decode = super()._features
        rows = [
            torch.cat([decode(square) for square in torch.split(row, self.crop, 3)], 3)
            for row in torch.split(padded, self.crop, 2)
        ]
        return torch.cat(rows, 2)[..., : height // self._stride, : width // self._stride]


def _average_first_batches(layer: Any, _: object) -> None:
    if layer.training:
        layer.momentum = max(layer.momentum, 1 / (int(layer.num_batches_tracked) + 1))
