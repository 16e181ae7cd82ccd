"""The bundled satellite model's network."""

from __future__ import annotations

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .base import AlphaHead, Siamese, conv, conv_on_parts

# Log reflectance, as each band against its neighbour. The bands themselves are too alike to learn
# from quickly. Columns are blue, green, red, NIR, SWIR 1 and SWIR 2.
CONTRASTS = (
    (0, 2, 0, 0, 0, 0),
    (4, -4, 0, 0, 0, 0),
    (0, -4, 4, 0, 0, 0),
    (0, 0, 0, 2, 0, 0),
    (0, 0, 0, 0, 2, 0),
    (0, 0, 0, 0, -3, 3),
)
_GREEN_AND_RED, _GREEN_TO_NIR = slice(1, 3), slice(1, 4)


class ReflectanceNetwork(Siamese):
    """Each pixel's spectrum and roughness, with its surroundings read at ever smaller sizes.

    Its change stage reads one pixel of each date, so it can be run on any choice of pixels.
    """

    crop, steps_a_minute = 64, 900
    _BANDS, _WIDTH = 6, 16
    _SPECTRAL = _BANDS + 2  # the channels of the features that are not learnt

    def __init__(self) -> None:
        super().__init__()
        width, coarse = self._WIDTH, 32
        self.contrasts = nn.Buffer(torch.tensor(CONTRASTS).float()[..., None, None])
        self.spectrum = conv(self._BANDS + 5, width, 1)
        self.own = nn.Conv2d(width, width, 1)
        self.down = nn.ModuleList(
            conv(inputs, outputs, 3) for inputs, outputs in pairwise((width, width, coarse, coarse))
        )
        self.up_eighth = conv(coarse, coarse, 3)
        self.up_quarter = conv(coarse, width, 1)
        # Surroundings differ between countries more than spectra do, so it learns to do without.
        self.sometimes = nn.Dropout2d(0.15)
        self.up_half = nn.Conv2d(width, width, 1)
        self.mix = conv(width, width, 1)
        self.vegetation = nn.Conv2d(width, 1, 1)
        self.pair = nn.Conv2d(2 * (self._SPECTRAL + width + self._BANDS), 48, 1)
        self.fuse = nn.Sequential(nn.BatchNorm2d(48), nn.ReLU(), conv(48, 32, 1))
        self.change = AlphaHead(32)

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        present = torch.sign(image[:, :1])
        has_swir = torch.sign(image[:, 4:5] * image[:, 5:])  # it knows no imagery with just one
        logs = log_reflectance(torch.cat([image[:, :4], image[:, 4:] * has_swir], 1))
        detail = logs[:, _GREEN_TO_NIR]
        roughness = (12 * (detail - functional.avg_pool2d(detail, 3, 1, 1))).abs().clamp(max=2.5)
        contrasts = functional.conv2d(logs, self.contrasts)
        level = spectrum = self.spectrum(torch.cat([contrasts, roughness, present, has_swir], 1))
        levels = []
        for layer in self.down:
            levels.append(level := layer(functional.avg_pool2d(level, 2)))
        half, quarter, eighth = levels
        quarter = quarter + self.sometimes(smoothly_doubled(self.up_eighth(eighth)))
        around = self.sometimes(smoothly_doubled(self.up_quarter(quarter)))
        if self.training:  # and now and then without any
            around = around * (torch.rand(len(image), 1, 1, 1, device=image.device) > 0.35)
        half = half + around
        mixed = self.mix(functional.relu(self.own(spectrum) + doubled(self.up_half(half))))
        # A pixel no brighter than its neighbour was may only have moved.
        brightest = functional.max_pool2d(logs[:, _GREEN_AND_RED] + 3 * present, 3, 1, 1) - 3
        return self.vegetation(mixed).float(), torch.cat([logs, brightest, mixed.float()], 1)

    def compare(
        self,
        before: Tensor,
        after: Tensor,
        before_forest: Tensor,
        after_forest: Tensor,
        alpha: Tensor,
    ) -> Tensor:
        difference = after[:, : self._BANDS] - before[:, : self._BANDS]
        difference = 2 * functional.conv2d(difference, self.contrasts)
        # A veil adds as much blue as red, which logarithms hide.
        added = after[:, : self._BANDS].exp() - before[:, : self._BANDS].exp()
        added = 3 * added / (added.abs() + 0.5)
        fused = self.fuse(conv_on_parts(self.pair, [before, after, difference, added]))
        # On ground unlike any that it has seen, the two maps of vegetation still have their say.
        was_wooded, is_wooded = (self.vegetation(f[:, self._SPECTRAL :]) for f in (before, after))
        logits: Tensor = self.change([fused], alpha) + torch.minimum(was_wooded, -is_wooded)
        return logits.float()


class SeasonalNetwork(ReflectanceNetwork):
    """Also knows a wood that is out of leaf. A user's labels can't teach that, so theirs don't."""

    def __init__(self) -> None:
        super().__init__()
        self.leafless = nn.Conv2d(self._WIDTH, 1, 1)

    def out_of_leaf(self, features: Tensor) -> Tensor:
        logits: Tensor = self.leafless(features[:, self._SPECTRAL :])
        return logits.float()


def doubled(values: Tensor) -> Tensor:
    return functional.interpolate(values, scale_factor=2.0)


def smoothly_doubled(values: Tensor) -> Tensor:
    return functional.interpolate(values, scale_factor=2.0, mode="bilinear")


def log_reflectance(reflectance: Tensor) -> Tensor:
    """ln(x + 0.01) + 2.3 to within 0.001, from roots: OpenVINO's logarithm is not vectorised."""
    root = ((reflectance + 0.01) * math.exp(2.3)).sqrt().sqrt().sqrt()
    step = (root - 1) / (root + 1)
    return 16 * step * (1 + step * step / 3) * torch.sign(reflectance)
