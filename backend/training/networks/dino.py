"""DINOv2 and DINOv3, fine-tuned under a linear layer, or frozen under a small head."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from .base import Network, conv, standardised, upsampled
from .weights import load_whole

_CELLS = 16  # tokens along the side of a square
_SMALL = {"hidden_size": 384, "num_attention_heads": 6, "num_hidden_layers": 12}
_LARGE = {"hidden_size": 1024, "num_attention_heads": 16, "num_hidden_layers": 24}
_REGISTERS = {"num_register_tokens": 4}
# As published, so that a model file can be rebuilt with no download.
V2_SMALL = {"model_type": "dinov2", "image_size": 518, **_SMALL}
V2_LARGE = {"model_type": "dinov2_with_registers", "patch_size": 14, **_LARGE, **_REGISTERS}
V3_SMALL = {"model_type": "dinov3_vit", "intermediate_size": 1536, **_SMALL, **_REGISTERS}
V3_LARGE = {"model_type": "dinov3_vit", "intermediate_size": 4096, **_LARGE, **_REGISTERS}


class Dino(Network):
    """Sees the image in squares, each resized so that a token stands for `cell` pixels."""

    steps_a_minute = 70

    def __init__(self, backbone: Any, cell: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.cell = cell
        self.crop = cell * _CELLS
        self.window = self.crop, 2 * cell
        self.vegetation = nn.Conv2d(2 * backbone.config.hidden_size, 1, 1)

    def cells(self, image: Tensor) -> Tensor:
        """The tokens of the middle block and the last, as a map."""
        config = self.backbone.config
        count, _, height, width = map(int, image.shape)
        padding = 0, -width % self.crop, 0, -height % self.crop
        padded = functional.pad(standardised(image), padding)
        side = _CELLS * config.patch_size
        scale = config.patch_size / self.cell
        large = functional.interpolate(padded, scale_factor=scale, mode="bicubic")
        down, across = (int(length) // side for length in large.shape[2:])
        squares = large.reshape(count, 3, down, side, across, side).permute(0, 2, 4, 1, 3, 5)
        states = self.backbone(squares.flatten(0, 2), output_hidden_states=True).hidden_states
        blocks = config.num_hidden_layers // 2, config.num_hidden_layers
        tokens = [states[block][:, -(_CELLS**2) :].float() for block in blocks]
        cells = torch.cat([functional.layer_norm(t, [int(t.shape[-1])]) for t in tokens], -1)
        cells = cells.reshape(count, down, across, _CELLS, _CELLS, -1)
        features = cells.permute(0, 5, 1, 3, 2, 4).flatten(4, 5).flatten(2, 3)
        return features[..., : height // self.cell, : width // self.cell]

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = self.cells(image)
        return upsampled(self.vegetation(features), self.cell), features


class Dinov2(Dino):
    """ViT-S, cut to its first `depth` blocks."""

    def __init__(self, folder: Path | None, depth: int = 12) -> None:
        super().__init__(_backbone(V2_SMALL, folder, num_hidden_layers=depth), 8)


class FrozenDino(Dino):
    """Only its head learns, so the backbone's features can be worked out once."""

    def __init__(self, design: dict[str, Any], cell: int, folder: Path | None) -> None:
        super().__init__(_backbone(design, folder).requires_grad_(False), cell)
        self.squares_a_minute = round(2e10 / self.backbone.num_parameters())  # on two CPU cores
        self.neck = nn.Sequential(conv(self.vegetation.in_channels, 96, 1), conv(96, 64, 3))
        self.vegetation = nn.Conv2d(64, 1, 1)

    def head(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        features = self.neck(cells)
        return upsampled(self.vegetation(features), self.cell), features

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        return self.head(self.cells(image))


def _backbone(design: dict[str, Any], folder: Path | None, **changes: int) -> Any:
    auto: Any = transformers.AutoModel
    if folder is None:
        settings: dict[str, Any] = {**design, **changes}
        backbone = auto.from_config(transformers.AutoConfig.for_model(**settings))
    else:
        backbone = load_whole(auto, folder, dtype=torch.float32, **changes)
        if backbone.config.model_type != design["model_type"]:
            raise ValueError(backbone.config.model_type)
    if design["model_type"] == "dinov2_with_registers":
        _fix_positions(backbone.embeddings)
    # Export drops the weights that no output depends on, and the file must load back whole.
    backbone.embeddings.mask_token = None
    setattr(backbone, "norm" if hasattr(backbone, "norm") else "layernorm", nn.Identity())
    return backbone


@torch.no_grad()
def _fix_positions(embeddings: Any) -> None:
    """Resized once, as ONNX lacks the antialiased resizing that each pass would do."""
    side = _CELLS * embeddings.config.patch_size
    tokens = torch.empty(1, 1 + _CELLS**2, embeddings.config.hidden_size)
    resized = embeddings.interpolate_pos_encoding(tokens, side, side)
    embeddings.position_embeddings = nn.Parameter(resized.clone())
    embeddings.interpolate_pos_encoding = lambda *_: embeddings.position_embeddings
