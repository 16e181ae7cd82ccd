"""Pretrained segmenters of red, green and blue. They have no change stage."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from .base import Network, conv, enlarged, top_down


class Sam(Network):
    """SAM 2's image encoder with a small convolutional head: no prompts, and no mask decoder."""

    crop, window, steps_a_minute = 224, (448, 32), 75

    def __init__(self, folder: Path) -> None:
        super().__init__()
        whole: Any = transformers.Sam2Model.from_pretrained(folder)  # nosec B615 (a local folder)
        self.backbone = whole.vision_encoder.backbone
        widths = whole.config.vision_config.backbone_channel_list[::-1]
        self.laterals = nn.ModuleList(conv(width, 48, 1) for width in widths)
        self.merges = nn.ModuleList(conv(48, 48, 3) for _ in widths[1:])
        self.vegetation = nn.Conv2d(48, 1, 1)

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        # The backbone's own forward pass, whose tiling of positions does not export.
        hiera, levels = self.backbone, []
        tokens = hiera.patch_embed(_standardised(image))
        size, side = [int(n) for n in tokens.shape[1:3]], int(hiera.pos_embed_window.shape[2])
        places = functional.interpolate(hiera.pos_embed, size, mode="bicubic")
        places = places + hiera.pos_embed_window.repeat(1, 1, size[0] // side, size[1] // side)
        tokens = tokens + places.permute(0, 2, 3, 1)
        for index, block in enumerate(hiera.blocks):
            tokens = block(tokens)
            if index in hiera.stage_ends:
                levels.append(tokens.permute(0, 3, 1, 2))
        features = top_down(levels, self.laterals, self.merges)
        return enlarged(self.vegetation(features), 4), features


class Dinov2(Network):
    """Sees squares of 128 pixels enlarged to 224, so that a token stands for 8 pixels."""

    crop, window, steps_a_minute = 128, (128, 16), 70
    _CELL, _CELLS = 8, 16

    def __init__(self, folder: Path, depth: int = 12) -> None:
        super().__init__()
        self.backbone = transformers.Dinov2Model.from_pretrained(  # nosec B615 (a local folder)
            folder, num_hidden_layers=depth
        )
        self._blocks = depth // 2, depth
        self.vegetation = nn.Conv2d(2 * self.backbone.config.hidden_size, 1, 1)

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        count, _, height, width = map(int, image.shape)
        padding = 0, -width % self.crop, 0, -height % self.crop
        large = functional.interpolate(
            functional.pad(_standardised(image), padding), scale_factor=1.75, mode="bicubic"
        )
        down, across = (int(side) // 224 for side in large.shape[2:])
        squares = large.reshape(count, 3, down, 224, across, 224).permute(0, 2, 4, 1, 3, 5)
        states = self.backbone(squares.flatten(0, 2), output_hidden_states=True).hidden_states
        tokens = [states[block][:, 1:].float() for block in self._blocks]
        cells = torch.cat([functional.layer_norm(t, [int(t.shape[-1])]) for t in tokens], -1)
        cells = cells.reshape(count, down, across, self._CELLS, self._CELLS, -1)
        features = cells.permute(0, 5, 1, 3, 2, 4).flatten(4, 5).flatten(2, 3)
        features = features[..., : height // self._CELL, : width // self._CELL]
        return enlarged(self.vegetation(features), self._CELL), features


class ResNetDecoder(Network):
    """U-Net or DeepLabV3+ on ResNet-18."""

    crop, window, steps_a_minute = 128, (512, 32), 300

    def __init__(self, architecture: str, weights: Path | None) -> None:
        from segmentation_models_pytorch import create_model  # takes seconds to load

        super().__init__()
        whole = create_model(architecture, "resnet18", encoder_weights=None)
        if weights:
            whole.encoder.load_state_dict(load_file(weights))
        self.backbone, self.decoder = whole.encoder, whole.decoder
        self.vegetation = nn.Conv2d(whole.segmentation_head[0].in_channels, 1, 1)
        self._stride = 1 if architecture == "unet" else 4
        # DeepLab's convolutions are dilated, and torch's bf16 CPU kernel gives those NaN gradients.
        self.takes_bfloat16 = architecture == "unet"
        self.steps_a_minute //= 1 if self.takes_bfloat16 else 2

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = self.decoder(self.backbone(_standardised(image)))
        return enlarged(self.vegetation(features), self._stride), features


def _standardised(image: Tensor) -> Tensor:
    return (image - 0.45) / 0.225 * torch.sign(image)
