"""Random, augmented crops around labelled pixels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...contract.jobs import PICTURE
from ..pairs import ImagePair, forest_medians
from ..synthesis import shapes
from ..synthesis.cameras import photograph
from .example import Example

_MOST_ANCHORS = 256  # in each example
_STRONG_SHARE = 0.35  # of the crops of pictures, which are augmented strongly to suit other dates


class CropSampler:
    """Draws crops from the examples that have labels. It is false if there are none."""

    def __init__(self, examples: Sequence[Example], units: str) -> None:
        self._is_picture = units == PICTURE
        self._choices = []
        for example in examples:
            anchors = anchor_pixels(~np.isnan(example.label))
            if len(anchors):
                self._choices.append((example, anchors))

    def __bool__(self) -> bool:
        return bool(self._choices)

    def single(self, rng: Generator, size: int) -> tuple[Array, Array]:
        """An image with its colours varied, and its label."""
        image, label = self.plain(rng, size)
        return self._vary_colours(rng, image), label

    def plain(self, rng: Generator, size: int) -> tuple[Array, Array]:
        """The same with its own colours, for a label that is worked out from them."""
        crop = self._cut(rng, size)
        return crop[..., :-1], crop[..., -1]

    def pair(self, rng: Generator, size: int) -> ImagePair:
        """A crop, and the same with other ground pasted over some or all of it."""
        before = self._cut(rng, size)
        donor = self._cut(rng, size)
        pasted = shapes.change_mask(rng, before[..., -1] > 0.5)
        if rng.random() < 0.5:
            pasted = np.ones_like(pasted)
        after = np.where(pasted[..., None], donor, before)

        dates = np.stack([before, after])
        images = np.stack([self._vary_colours(rng, date[..., :-1]) for date in dates])
        cover = dates[..., -1]
        lost = np.where(pasted, cover * (1 - cover[::-1]), 0)
        forest = np.zeros((2, 2, 3)) if self._is_picture else forest_medians(images, cover > 0.5)
        return ImagePair(images, cover, lost, forest)

    def _cut(self, rng: Generator, size: int) -> Array:
        """[size, size, bands and the label], turned and flipped at random."""
        example, anchors = shapes.one_of(rng, self._choices)
        anchor = anchors[rng.integers(len(anchors))]
        last_corner = np.maximum(np.array(example.label.shape) - size, 0)
        top, left = np.clip(anchor - rng.integers(size, size=2), 0, last_corner)
        part = np.s_[top : top + size, left : left + size]

        crop = np.zeros((size, size, example.image.shape[2] + 1), np.float32)
        crop[..., -1] = np.nan
        height, width = example.label[part].shape
        crop[:height, :width, :-1] = example.image[part]
        crop[:height, :width, -1] = example.label[part]
        return shapes.turned(rng, crop)

    def _vary_colours(self, rng: Generator, image: Array) -> Array:
        if self._is_picture and rng.random() < _STRONG_SHARE:
            return np.asarray(photograph(rng, image) * (image > 0))
        gain = np.exp(rng.normal(0, 0.06) + rng.normal(0, 0.02, image.shape[2]))
        return np.asarray(image * gain.astype(np.float32))


def anchor_pixels(mask: Array) -> Array:
    """The rows and columns of an even sample of the mask, around which to cut crops."""
    pixels = np.argwhere(mask)
    step = len(pixels) // _MOST_ANCHORS + 1
    return pixels[::step].copy()  # a view would keep them all in memory
