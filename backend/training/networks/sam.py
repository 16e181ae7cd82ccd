"""The image encoders of SAM 2 and MobileSAM, each with a small convolutional head.

They take no prompts and have no mask decoder. Both also load from the checkpoints that their
publishers' own code saves, whose weights have other names.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import timm
import torch
import transformers
from safetensors.torch import load_file
from timm.layers.norm import LayerNorm2d
from torch import Tensor, nn
from torch.nn import functional

from .base import Network, conv, feature_pyramid, standardised, upsampled

# From the publishers' names of weights to those used here.
_HIERA = {
    r"^patch_embed\.proj\.": "patch_embed.projection.",
    r"\.norm(\d)\.": r".layer_norm\1.",
    r"\.mlp\.layers\.0\.": ".mlp.proj_in.",
    r"\.mlp\.layers\.1\.": ".mlp.proj_out.",
}
# The publisher ends a stage with its downsampling, where timm begins the next with it.
_TINY_VIT = {
    **{rf"^layers\.{n}\.downsample\.": f"stages.{n + 1}.downsample." for n in range(3)},
    r"^layers\.": "stages.",
    r"^patch_embed\.seq\.0\.": "patch_embed.conv1.",
    r"^patch_embed\.seq\.2\.": "patch_embed.conv2.",
    r"\.c\.weight$": ".conv.weight",
}


class Sam(Network):
    """SAM 2's Hiera encoder."""

    crop, window, steps_a_minute = 224, (448, 32), 75

    def __init__(self, weights: Path | None) -> None:
        """`weights` is a folder from the hub, or a checkpoint from Meta's `sam2` package."""
        super().__init__()
        self.backbone: Any
        if weights and weights.is_dir():
            model: Any = transformers.Sam2Model
            whole, report = model.from_pretrained(  # nosec B615 (a local folder)
                weights, output_loading_info=True
            )
            if any(".backbone." in name for name in report["missing_keys"]):
                raise ValueError(weights.name)
            self.backbone = whole.vision_encoder.backbone
        else:  # the default size is Tiny
            self.backbone = transformers.Sam2HieraDetModel(transformers.Sam2HieraDetConfig())
            if weights:
                self.backbone.load_state_dict(_read_hiera(weights))
        widths = self.backbone.config.embed_dim_per_stage
        self.laterals = nn.ModuleList(conv(width, 48, 1) for width in widths)
        self.merges = nn.ModuleList(conv(48, 48, 3) for _ in widths[1:])
        self.vegetation = nn.Conv2d(48, 1, 1)

    def levels(self, pixels: Tensor) -> list[Tensor]:
        """The backbone's own forward pass, whose tiling of positions does not export."""
        hiera = self.backbone
        tokens = hiera.patch_embed(pixels)
        size = [int(n) for n in tokens.shape[1:3]]
        side = int(hiera.pos_embed_window.shape[2])
        positions = functional.interpolate(hiera.pos_embed, size, mode="bicubic")
        positions = positions + hiera.pos_embed_window.repeat(
            1, 1, size[0] // side, size[1] // side
        )
        tokens = tokens + positions.permute(0, 2, 3, 1)
        levels = []
        for index, block in enumerate(hiera.blocks):
            tokens = block(tokens)
            if index in hiera.stage_ends:
                levels.append(tokens.permute(0, 3, 1, 2))
        return levels

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = feature_pyramid(self.levels(standardised(image)), self.laterals, self.merges)
        return upsampled(self.vegetation(features), 4), features


class MobileSam(Network):
    """The TinyViT encoder that MobileSAM and MobileSAMV2 share."""

    # Both sides are whole numbers of its attention windows.
    crop, window, steps_a_minute = 224, (448, 32), 90

    def __init__(self, file: Path | None) -> None:
        super().__init__()
        whole: Any = timm.create_model("tiny_vit_5m_224")
        whole.stages[3].downsample.conv2.conv.stride = 1, 1  # SAM's features are at a sixteenth
        neck = nn.Sequential(
            nn.Conv2d(320, 256, 1, bias=False),
            LayerNorm2d(256),
            nn.Conv2d(256, 256, 3, padding=1, bias=False),
            LayerNorm2d(256),
        )
        self.backbone: Any = nn.ModuleDict(
            {"patch_embed": whole.patch_embed, "stages": whole.stages, "neck": neck}
        )
        if file:
            self.backbone.load_state_dict(_read_tiny_vit(file))
        self.laterals = nn.ModuleList(conv(width, 48, 1) for width in (64, 128, 256))
        self.merges = nn.ModuleList(conv(48, 48, 3) for _ in range(2))
        self.vegetation = nn.Conv2d(48, 1, 1)

    def levels(self, pixels: Tensor) -> list[Tensor]:
        first, second, third, fourth = self.backbone.stages
        fine = first(self.backbone.patch_embed(pixels))
        middle = second(fine)
        return [fine, middle, self.backbone.neck(fourth(third(middle)))]

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = feature_pyramid(self.levels(standardised(image)), self.laterals, self.merges)
        return upsampled(self.vegetation(features), 4), features


def _read_hiera(file: Path) -> dict[str, Tensor]:
    """The trunk of the image encoder, from Meta's `sam2` package."""
    return _submodule(file, "pos_embed_window", ("patch_embed.", "pos_embed", "blocks."), _HIERA)


def _read_tiny_vit(file: Path) -> dict[str, Tensor]:
    """MobileSAM's image encoder, without the classifier that it never runs."""
    found = _submodule(
        file, "patch_embed.seq.0.c.weight", ("patch_embed", "layers", "neck"), _TINY_VIT
    )
    return {name: value for name, value in found.items() if not name.endswith("bias_idxs")}


def _submodule(
    file: Path, landmark: str, kept: tuple[str, ...], renames: Mapping[str, str]
) -> dict[str, Tensor]:
    """The `kept` weights, found beside `landmark` under whatever prefix a script gave them."""
    saved = dict(_flattened(_read_checkpoint(file)))
    prefix = next((name.removesuffix(landmark) for name in saved if name.endswith(landmark)), None)
    if prefix is None:
        raise ValueError(f"{file.name}: no {landmark}")
    part = {}
    for name, value in saved.items():
        inner = name.removeprefix(prefix)
        if name.startswith(prefix) and inner.startswith(kept):
            for pattern, replacement in renames.items():
                inner = re.sub(pattern, replacement, inner)
            part[inner] = value
    return part


def _read_checkpoint(file: Path) -> Any:
    if file.suffix == ".safetensors":
        return load_file(file)
    try:
        return torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # torch's own text advises loading it unsafely
        raise ValueError(f"{file.name}: not a plain state dict") from error


def _flattened(saved: Any, path: str = "") -> list[tuple[str, Tensor]]:
    if isinstance(saved, Mapping):
        return [found for key in saved for found in _flattened(saved[key], f"{path}.{key}")]
    return [(path, saved)] if isinstance(saved, Tensor) else []
