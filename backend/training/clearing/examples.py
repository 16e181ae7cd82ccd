"""Tiles of two dates with the clearing between them, and balanced batches of their crops.

The augmentation is the paper's, with cloud and haze added.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...arrays import Array
from ...change.scene import usual_forests
from ...contract.errors import CoppiceError
from ...imagery.scenes import Scene, gather
from ...imagery.series import Series
from ...models.model import Model
from ..examples.collect import choose_tiles, open_labels
from ..examples.crops import anchor_pixels
from ..examples.example import Example
from ..examples.sites import Site, TrainingImage, group_into_sites
from ..synthesis import shapes

UNCHECKED_WEIGHT = 0.1  # of ground with no label, which is taken as not cleared
_BATCH_SIZE = 8


@dataclass(frozen=True, kw_only=True)
class PairExample(Example):
    """`image` has the bands of before, then of after. `label` is 1 where cover was cleared."""

    checked: Array  # where the label counts in full
    forest: Array  # [2, bands]: the median of the scene's forest on each date

    @property
    def dates(self) -> list[Array]:
        """The images before and after."""
        return np.split(self.image, 2, 2)


@dataclass(frozen=True)
class ClearingBatch:
    images: Tensor  # every before, then every after
    forest: Tensor  # [2, pairs, bands]
    cleared: Tensor
    weights: Tensor  # 1 where checked, a tenth where not, and 0 under cloud


def pair_sites(images: Sequence[TrainingImage], count: int) -> list[Site]:
    """`images` are from `count` sources before, then as many after. A site's first is a before."""
    sites = []
    for number in range(count):
        pair = [image for image in images if image.source % count == number]
        if len(pair) == 2:  # two lone rasters pair whatever their names and overlap
            gather([[image.sheet] for image in pair])  # refuses two that can't be lined up
            sites.append(pair)
            continue
        found = []
        for first, *others in group_into_sites(pair):
            afters = [image for image in others if image.source != number]
            if first.source == number and afters:
                found.append([first, *afters])
        if not found:
            raise CoppiceError("pairs_do_not_match", name=pair[0].sheet.name)
        sites += found
    return sites


def collect_pairs(
    sites: Sequence[Site], start: Model, on_progress: Callable[[float], None]
) -> list[PairExample]:
    """An example for each chosen tile that is partly clear on both dates."""
    card = start.card
    chosen = choose_tiles(sites, card, partial(open_labels, of_clearing=True), on_progress)
    examples: list[PairExample] = []
    for site, tiles in groupby(chosen, lambda pair: pair[0]):
        before, *afters = site.images
        scenes = [before.scene, Scene(tuple(image.sheet for image in afters))]
        series = Series(scenes, site.grid, card.bands, levelled=card.levelled)
        forest = usual_forests(series, start)
        for _, tile in tiles:
            on_progress(0.2 + 0.8 * len(examples) / len(chosen))
            dates = series.read(tile)
            clear = dates[0].clear & dates[1].clear
            if not clear.any():
                continue
            label = site.labels(tile)[0]
            if label is None:
                label = np.full(clear.shape, np.nan)
            image = np.vstack([pixels.as_input(card.bands) for pixels in dates])
            example = PairExample(
                image.transpose(1, 2, 0).astype(np.float16, order="C"),
                np.where(clear, label > 0.5, np.nan).astype(np.float16),
                site.origin_of(tile),
                checked=clear & np.isin(label, (0, 1)),
                forest=forest,
            )
            examples.append(example)
    return examples


class ClearingSampler:
    """Half of each batch holds clearing. A quarter holds other checked ground, if there is any."""

    def __init__(self, examples: Sequence[PairExample]) -> None:
        def pool(mask_of: Callable[[PairExample], Array]) -> list[tuple[PairExample, Array]]:
            anchored = [(example, anchor_pixels(mask_of(example))) for example in examples]
            return [(example, anchors) for example, anchors in anchored if len(anchors)]

        anywhere = pool(lambda example: ~np.isnan(example.label))
        cleared = pool(lambda example: example.label == 1) or anywhere
        standing = pool(lambda example: (example.label == 0) & example.checked) or anywhere
        self._pools = [cleared, standing, cleared, anywhere]

    def draw(self, rng: Generator, size: int) -> ClearingBatch:
        crops = []
        for number in range(_BATCH_SIZE):
            example, anchors = shapes.one_of(rng, self._pools[number % len(self._pools)])
            crops.append(_augmented_crop(rng, example, anchors, size))
        images, forest, cleared, weights = (
            torch.from_numpy(np.stack(part)).float() for part in zip(*crops, strict=True)
        )
        return ClearingBatch(
            images.permute(1, 0, 4, 2, 3).flatten(0, 1),
            forest.transpose(0, 1),
            cleared[:, None],
            weights[:, None],
        )


def _augmented_crop(
    rng: Generator, example: PairExample, anchors: Array, size: int
) -> tuple[Array, Array, Array, Array]:
    """One pair's part of each field of a ClearingBatch."""
    row, column = anchors[rng.integers(len(anchors))]
    top, left = max(row - 2 * size, 0), max(column - 2 * size, 0)
    near = np.s_[top : row + 2 * size, left : column + 2 * size]
    matrix = _random_affine(rng, (column - left, row - top), size)

    def warp(values: Array) -> Array:
        # Nearest, as blending would blur gaps that are two pixels wide, and the edge of no data.
        return cv2.warpAffine(values, matrix, (size, size), flags=cv2.INTER_NEAREST)

    label = example.label[near]
    weights = warp(np.where(example.checked[near], 1, UNCHECKED_WEIGHT) * ~np.isnan(label))
    dates = [
        _vary_radiometry(rng, warp(date[near].astype(np.float32)), forest)
        for date, forest in zip(example.dates, example.forest, strict=True)
    ]
    images = np.stack([image for image, _ in dates])
    forests = np.stack([forest for _, forest in dates])
    if rng.random() < 0.2:
        weights *= ~_add_cloud(rng, images[rng.integers(2)])
    return images, forests, warp(label.astype(np.float32)) == 1, weights


def _random_affine(rng: Generator, anchor: tuple[int, int], size: int) -> Array:
    """Flips, rotation, scale and shear, which bring the anchor somewhere into the crop."""
    linear = np.rot90(np.eye(2), int(rng.integers(2))) * rng.choice([1, -1], 2)
    if rng.random() < 0.5:
        angle = rng.uniform(-45, 45)
        scale = rng.uniform(0.85, 1.2)
        shear = rng.normal(0, 0.08)
        rotation = cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2]
        linear = linear @ rotation @ [[1, shear], [0, 1]]
    target = rng.integers(size // 8, size - size // 8, 2)
    return np.column_stack([linear, target - linear @ anchor])


def _vary_radiometry(rng: Generator, image: Array, forest: Array) -> tuple[Array, Array]:
    """Gamma, band shift and haze, for the image and its forest's median; then blur and noise."""
    present = image > 0
    means = image.sum((0, 1)) / (present.sum((0, 1)) + 1)
    gamma = np.exp(rng.normal(0, 0.04))
    shift = means * rng.normal(0, 0.04, len(means))
    haziness = (rng.random() < 0.3) * rng.uniform(0, 0.25)
    haze = haziness * means.mean() / np.arange(1, len(means) + 1)

    def adjust(values: Array) -> Array:
        return np.asarray(values**gamma + shift + haze, np.float32)

    image = adjust(image)
    if rng.random() < 0.3:
        sigma = rng.uniform(0.3, 0.7)
        total = cv2.GaussianBlur(image * present, (3, 3), sigma)
        weight = cv2.GaussianBlur(present.astype(np.float32), (3, 3), sigma)
        image = total / (weight + 1e-6)
    noise = rng.uniform(0, 0.03) * rng.standard_normal(image.shape, np.float32)
    image = image * (1 + noise)
    return image.clip(1e-4, 1) * present, adjust(forest).clip(1e-4, 1) * (forest > 0)


def _add_cloud(rng: Generator, image: Array) -> Array:
    """Its core is masked, as mapping would mask it, and its fringe is not. Returns the core."""
    depth = shapes.field(rng, len(image), rng.uniform(0.2, 0.6) * len(image))
    image += (image > 0) * rng.uniform(0.05, 0.3) * image.mean() * depth.clip(0, 1)[..., None]
    core = np.asarray(depth > 1)
    image[core] = 0
    return core
