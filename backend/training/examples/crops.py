"""Random crops around labelled pixels, under other light."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...contract.jobs import PICTURE
from ..pairs import Pair
from ..synthesis import shapes
from ..synthesis.cameras import photograph
from ..synthesis.landscapes import usual_forest
from ..synthesis.pictures import outline
from .example import Example

_ANCHORS = 256
_OTHER_CAMERA = 0.35  # the share of crops that are restyled hard, for the sake of other dates


class Crops:
    def __init__(self, examples: Sequence[Example], units: str) -> None:
        self._is_picture = units == PICTURE
        self._choices = []
        for example in examples:
            if len(known := np.argwhere(~np.isnan(example.label))):
                self._choices.append((example, known[:: len(known) // _ANCHORS + 1].copy()))

    def __bool__(self) -> bool:
        return bool(self._choices)

    def single(self, rng: Generator, size: int) -> tuple[Array, Array]:
        crop = self._cut(rng, size)
        return self._relit(rng, crop[..., :-1]), crop[..., -1]

    def pair(self, rng: Generator, size: int) -> Pair:
        """A crop, and the same with other ground over some or all of it."""
        before, donor = self._cut(rng, size), self._cut(rng, size)
        pasted = outline(rng, before[..., -1] > 0.5) | (rng.random() < 0.5)
        dates = np.stack([before, np.where(pasted[..., None], donor, before)])
        images, cover = (
            np.stack([self._relit(rng, date[..., :-1]) for date in dates]),
            dates[..., -1],
        )
        lost = np.where(pasted, cover * (1 - cover[::-1]), 0)
        forest = np.zeros((2, 2, 3)) if self._is_picture else usual_forest(images, cover > 0.5)
        return Pair(images, cover, lost, forest)

    def plain(self, rng: Generator, size: int) -> tuple[Array, Array]:
        """As it was taken, for a label that is worked out from its own pixels."""
        crop = self._cut(rng, size)
        return crop[..., :-1], crop[..., -1]

    def _cut(self, rng: Generator, size: int) -> Array:
        """[size, size, bands and the label], turned any way."""
        example, anchors = shapes.one_of(rng, self._choices)
        room = np.maximum(np.array(example.label.shape) - size, 0)
        top, left = np.clip(
            anchors[rng.integers(len(anchors))] - rng.integers(size, size=2), 0, room
        )
        part = np.s_[top : top + size, left : left + size]
        crop = np.zeros((size, size, example.image.shape[2] + 1), np.float32)
        crop[..., -1] = np.nan
        height, width = example.label[part].shape
        crop[:height, :width, :-1], crop[:height, :width, -1] = (
            example.image[part],
            example.label[part],
        )
        return np.rot90(crop, int(rng.integers(4)))[:: rng.choice([1, -1])]

    def _relit(self, rng: Generator, image: Array) -> Array:
        if self._is_picture and rng.random() < _OTHER_CAMERA:
            return np.asarray(photograph(rng, image) * (image > 0))
        gain = np.exp(rng.normal(0, 0.06) + rng.normal(0, 0.02, image.shape[2]))
        return np.asarray(image * gain.astype(np.float32))
