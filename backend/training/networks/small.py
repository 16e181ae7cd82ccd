"""The small Siamese networks that map, with the two stages of a model file."""

from __future__ import annotations

from pathlib import Path

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from .base import AlphaHead, Siamese, conv, conv_on_parts, feature_pyramid, upsampled
from .reflectance import log_reflectance


class PictureNetwork(Siamese):
    """For red, green and blue, where trees show by their shape and texture.

    The backbone has no global pooling, so a pixel's result depends on its surroundings alone.
    """

    crop, steps_a_minute = 128, 700
    _WIDTH, _FEATURE_STRIDE = 32, 4

    def __init__(self, weights: Path | None = None) -> None:
        super().__init__()
        backbone = timm.create_model("mobilenetv4_conv_small", checkpoint_path=weights)
        stem, norm, blocks = map(backbone.get_submodule, ("conv_stem", "bn1", "blocks"))
        fine, middle, coarse, *_ = blocks.children()
        self.backbone = nn.ModuleList([nn.Sequential(stem, norm, fine), middle, coarse])
        width = self._WIDTH
        self.laterals = nn.ModuleList(conv(channels, width, 1) for channels in (32, 64, 96))
        self.merges = nn.ModuleList(conv(width, width, 3) for _ in range(2))
        self.vegetation = nn.Conv2d(width, 1, 1)
        self.fuse = conv(3 * width, width, 1)
        self.context = nn.Sequential(conv(width, 24, 3), conv(24, width, 3))
        self.change = AlphaHead(width)

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        level = _normalise_locally(image)
        levels = []
        for stage in self.backbone:
            level = stage(level)
            levels.append(level)
        features = feature_pyramid(levels, self.laterals, self.merges)
        return upsampled(self.vegetation(features), self._FEATURE_STRIDE), features

    def compare(
        self,
        before: Tensor,
        after: Tensor,
        before_forest: Tensor,
        after_forest: Tensor,
        alpha: Tensor,
    ) -> Tensor:
        fused = self.fuse(torch.cat([before, after, (before - after).abs()], 1))
        return upsampled(self.change([fused + self.context(fused)], alpha), self._FEATURE_STRIDE)


class SpectralNetwork(Siamese):
    """That of the reflectance models which users trained with 0.2.0, so that they train on."""

    crop, steps_a_minute = 64, 640

    def __init__(self, bands: int) -> None:
        super().__init__()
        self.bands = bands
        self.spectrum = nn.Sequential(conv(bands + 1, 32, 1), conv(32, 16, 1))
        self.texture = nn.Sequential(conv(16, 16, 3), conv(16, 16, 3), _box_filter(3))
        self.mix = conv(32, 16, 1)
        self.vegetation = nn.Conv2d(16, 1, 1)
        self.pixel = nn.Conv2d(2 * 16 + 3 * bands, 32, 1)
        self.scene = nn.Sequential(nn.Conv2d(3 * bands, 32, 1), nn.ReLU(), nn.Conv2d(32, 32, 1))
        self.fuse = nn.Sequential(nn.BatchNorm2d(32), nn.ReLU(), conv(32, 32, 1), conv(32, 16, 1))
        self.near = conv(16, 16, 3)
        self.far = nn.Sequential(conv(16, 16, 3), _box_filter(5))
        self.change = AlphaHead(48)

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        has_last_band = torch.sign(image[:, -1:])
        spectrum = self.spectrum(torch.cat([log_reflectance(image), has_last_band], 1))
        mix, norm, relu = self.mix.children()
        mixed = relu(norm(conv_on_parts(mix, [spectrum, self.texture(spectrum)])))
        return self.vegetation(mixed).float(), torch.cat([image, mixed.float()], 1)

    def compare(
        self,
        before: Tensor,
        after: Tensor,
        before_forest: Tensor,
        after_forest: Tensor,
        alpha: Tensor,
    ) -> Tensor:
        old, new = before[:, : self.bands], after[:, : self.bands]
        old_forest, new_forest = before_forest[..., None, None], after_forest[..., None, None]
        present = torch.sign(old * new)
        # Measured from each date's own forest, so that haze and season cancel.
        old_excess = (old - old_forest) * present
        new_excess = (new - new_forest) * present
        excesses = [_squash(old_excess), _squash(new_excess), _squash(new_excess - old_excess)]
        parts = [before[:, self.bands :], after[:, self.bands :], torch.cat(excesses, 1)]
        pixel = conv_on_parts(self.pixel, parts)
        forests = [
            log_reflectance(old_forest),
            log_reflectance(new_forest),
            _squash(new_forest - old_forest),
        ]
        scene = self.scene(torch.cat(forests, 1))
        fused = self.fuse(pixel + scene)
        near = self.near(fused)
        logits: Tensor = self.change([fused, near, self.far(near)], alpha)
        return logits.float()


def _box_filter(size: int) -> nn.Module:
    # Not a dilated convolution: torch's bf16 CPU kernel gives those NaN gradients.
    return nn.AvgPool2d(size, stride=1, padding=size // 2)


def _normalise_locally(image: Tensor) -> Tensor:
    """Local brightness, cast and most contrast taken out, as those vary most by camera."""
    present = torch.sign(image)
    weight, total, squares = (
        functional.avg_pool2d(_downsampled(values, 16), 3, stride=1, padding=1)
        for values in (present, image, image * image)
    )
    mean = total / (weight + 1e-4)
    variance = squares / (weight + 1e-4) - mean * mean
    spread = variance.clamp(min=1e-6).mean(1, keepdim=True).sqrt()
    return (image - upsampled(mean, 16)) * upsampled(1 / (spread + 0.06), 16) * present


def _downsampled(values: Tensor, times: int) -> Tensor:
    """Block means, taken over rows first, which the runtimes do faster on a few channels."""
    count, channels, _, width = values.shape
    rows = values.reshape(count, channels, -1, times, width).mean(3)
    return functional.avg_pool2d(rows, (1, times))


def _squash(difference: Tensor) -> Tensor:
    """Keeps a change of 0.01 in red apart from noise, without letting cloud swamp the layer."""
    return 3 * difference / (difference.abs() + 0.06)
