"""Training pairs composed from labelled aerial pictures."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...training.pairs import ImagePair
from ...training.synthesis import shapes
from ...training.synthesis.cameras import photograph


@dataclass(frozen=True)
class LabelledScene:
    """One or more dates of the same ground, each [rows, columns, red green blue label]."""

    dates: list[Array]
    resolution: float


def compose(
    rng: Generator, place: LabelledScene, donors: Sequence[LabelledScene], size: int
) -> ImagePair:
    """Two crops of `place`, with other ground pasted over part of the second.

    What is pasted may be trees or open ground, over either, so that a seam alone means nothing.
    """
    finest, coarsest = (0.4, 0.9) if rng.random() < 0.62 else (0.9, 2)
    resolution = shapes.log_uniform(rng, finest, coarsest)
    before, after = _two_crops(rng, place, resolution, size)
    donor = _two_crops(rng, shapes.one_of(rng, donors), resolution, size)[0]
    if rng.random() < 0.3:
        # A second kind of ground in both dates, as these places are too small to hold two.
        inset = shapes.block(rng, size, size * 0.7)
        before[inset] = after[inset] = donor[inset]
        donor = _two_crops(rng, shapes.one_of(rng, donors), resolution, size)[0]

    # Labels of two real dates differ by their noise, and sometimes by real felling.
    differs = np.abs(before[..., 3] - after[..., 3]) > 0.5
    uncertain = cv2.morphologyEx(differs.astype(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7))) > 0
    pasted = shapes.change_mask(rng, before[..., 3] > 0.5)
    blend = cv2.GaussianBlur(pasted.astype(np.float32), (0, 0), rng.uniform(0.4, 1.5))[..., None]
    after[..., :3] += blend * (donor[..., :3] - after[..., :3])
    after[pasted, 3] = donor[pasted, 3]
    cover = np.stack([before[..., 3], after[..., 3]])
    lost = np.where(pasted, cover * (1 - cover[::-1]), np.where(uncertain, np.nan, 0))

    after = shapes.shifted(after, *rng.integers(-2, 3, 2))
    images = np.stack([photograph(rng, date[..., :3]) for date in (before, after)])
    vegetation = np.stack([before[..., 3], after[..., 3]])
    if rng.random() < 0.25:
        missing = shapes.missing_data(rng, size)
        images[:, missing] = 0
        vegetation[:, missing] = lost[:, missing] = np.nan
    if rng.random() < 0.04:
        images[..., 2] = 0  # colour-infrared imagery has no blue
    return ImagePair(images, vegetation, lost, np.zeros((2, 2, 3)))


def whole_pair(place: LabelledScene, style: Callable[[Array], Array] = np.copy) -> ImagePair:
    """The first and last dates, for scoring vegetation alone."""
    dates = np.stack([place.dates[0], place.dates[-1]])
    side = min(dates.shape[1:3]) // 32 * 32
    dates = dates[:, :side, :side]
    unknown = np.full(dates.shape[:3], np.nan)
    images = np.stack([style(np.ascontiguousarray(date[..., :3])) for date in dates])
    return ImagePair(np.maximum(images, 1e-3), dates[..., 3], unknown, np.zeros((2, 2, 3)))


def mosaic(rng: Generator, plots: Sequence[LabelledScene], shrink: int) -> LabelledScene:
    """Small square plots side by side under one light, to stand for the inside of a wide forest.

    Shrinking them stands for the small crowns of a young or a dense one.
    """
    side = 4 * shrink
    squares = [
        np.rot90(plots[index].dates[0], int(rng.integers(4))).copy()
        for index in rng.integers(len(plots), size=side * side)
    ]
    light = squares[0][..., :3].mean((0, 1))
    for square in squares:
        square[..., :3] *= light / square[..., :3].mean((0, 1))
    rows = [np.hstack(squares[start : start + side]) for start in range(0, len(squares), side)]
    forest = cv2.resize(
        np.vstack(rows), None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA
    )
    return LabelledScene([forest.clip(0, 1)], plots[0].resolution)


def _two_crops(rng: Generator, place: LabelledScene, resolution: float, size: int) -> list[Array]:
    """The same square of two dates, at any angle and either way up."""
    scale = min(place.resolution / resolution, 1.5)
    rows, columns = place.dates[0].shape[:2]
    reach = min(size / scale, rows, columns) / 2
    centre = rng.uniform(reach, columns - reach), rng.uniform(reach, rows - reach)
    matrix = cv2.getRotationMatrix2D(centre, rng.uniform(0, 360), scale)
    matrix[:, 2] += size / 2 - np.array(centre)
    mirror = rng.choice([1, -1])
    crops = []
    for index in rng.integers(len(place.dates), size=2):
        date = place.dates[index]
        if scale < 0.6:
            date = cv2.GaussianBlur(date, (3, 3), 0.4 / scale)
        crop = cv2.warpAffine(date, matrix, (size, size), borderMode=cv2.BORDER_REFLECT)
        crops.append(np.ascontiguousarray(crop[:, ::mirror]))
    return crops
