"""Balanced batches of pairs, under the paper's augmentation with cloud and haze added."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...arrays import Array
from ..synthesis import shapes
from .examples import UNCHECKED_WEIGHT, PairExample

_BATCH, _ANCHORS = 8, 256


@dataclass(frozen=True)
class ClearingBatch:
    images: Tensor  # every before, then every after
    forest: Tensor  # [2, pairs, bands]
    cleared: Tensor
    weights: Tensor  # 1 where checked, a tenth where not, and 0 under cloud


class Batches:
    """Half of each holds clearing. A quarter holds other checked ground, where there is any."""

    def __init__(self, examples: Sequence[PairExample]) -> None:
        def anchored(wheres: Sequence[Array]) -> list[tuple[PairExample, Array]]:
            found = zip(examples, map(np.argwhere, wheres), strict=True)
            return [(e, at[:: len(at) // _ANCHORS + 1].copy()) for e, at in found if len(at)]

        cleared = anchored([e.label == 1 for e in examples])
        standing = anchored([(e.label == 0) & e.checked for e in examples])
        anywhere = anchored([~np.isnan(e.label) for e in examples])
        self._pools = [cleared or anywhere, standing or anywhere, cleared or anywhere, anywhere]

    def draw(self, rng: Generator, size: int) -> ClearingBatch:
        pools = (self._pools[number % len(self._pools)] for number in range(_BATCH))
        crops = [_crop(rng, *shapes.one_of(rng, pool), size) for pool in pools]
        images, forest, cleared, weights = (
            torch.from_numpy(np.stack(part)).float() for part in zip(*crops, strict=True)
        )
        return ClearingBatch(
            images.permute(1, 0, 4, 2, 3).flatten(0, 1),
            forest.transpose(0, 1),
            cleared[:, None],
            weights[:, None],
        )


def _crop(rng: Generator, example: PairExample, anchors: Array, size: int) -> tuple[Array, ...]:
    row, column = anchors[rng.integers(len(anchors))]
    top, left = max(row - 2 * size, 0), max(column - 2 * size, 0)
    near = np.s_[top : row + 2 * size, left : column + 2 * size]
    matrix = _distortion(rng, (column - left, row - top), size)

    def warped(values: Array) -> Array:
        # Nearest, as blending would blur gaps that are two pixels wide, and the rim of no data.
        return cv2.warpAffine(
            values[near].astype(np.float32), matrix, (size, size), flags=cv2.INTER_NEAREST
        )

    weights = np.where(example.checked[near], 1, UNCHECKED_WEIGHT) * ~np.isnan(example.label[near])
    weights = cv2.warpAffine(weights, matrix, (size, size), flags=cv2.INTER_NEAREST)
    looks = [
        _seen_anew(rng, warped(date), usual)
        for date, usual in zip(example.dates, example.forest, strict=True)
    ]
    images, forest = (np.stack(part) for part in zip(*looks, strict=True))
    if rng.random() < 0.2:
        weights *= ~_add_cloud(rng, images[rng.integers(2)])
    return images, forest, warped(example.label) == 1, weights


def _distortion(rng: Generator, anchor: tuple[int, int], size: int) -> Array:
    """Flips, rotation, scale and shear, which bring the anchor somewhere into the crop."""
    linear = np.rot90(np.eye(2), int(rng.integers(2))) * rng.choice([1, -1], 2)
    if rng.random() < 0.5:
        turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-45, 45), rng.uniform(0.85, 1.2))[:, :2]
        linear = linear @ turn @ [[1, rng.normal(0, 0.08)], [0, 1]]
    return np.column_stack([linear, rng.integers(size // 8, size - size // 8, 2) - linear @ anchor])


def _seen_anew(rng: Generator, image: Array, forest: Array) -> tuple[Array, Array]:
    """Gamma, band shift and haze, which the usual forest shares; then blur and noise."""
    present, level = image > 0, image.sum((0, 1)) / ((image > 0).sum((0, 1)) + 1)
    gamma, shift = np.exp(rng.normal(0, 0.04)), level * rng.normal(0, 0.04, len(level))
    haze = (rng.random() < 0.3) * rng.uniform(0, 0.25) * level.mean() / np.arange(1, len(level) + 1)

    def relit(values: Array) -> Array:
        return np.asarray(values**gamma + shift + haze, np.float32)

    image = relit(image)
    if rng.random() < 0.3:
        blur = rng.uniform(0.3, 0.7)
        total, weight = (
            cv2.GaussianBlur(v * present, (3, 3), blur) for v in (image, np.float32(1))
        )
        image = total / (weight + 1e-6)
    image = image * (1 + rng.uniform(0, 0.03) * rng.standard_normal(image.shape, np.float32))
    return image.clip(1e-4, 1) * present, relit(forest).clip(1e-4, 1) * (forest > 0)


def _add_cloud(rng: Generator, image: Array) -> Array:
    """Its core is masked, as mapping would mask it, and its fringe is not. Returns the core."""
    depth = shapes.field(rng, len(image), rng.uniform(0.2, 0.6) * len(image))
    image += (image > 0) * rng.uniform(0.05, 0.3) * image.mean() * depth.clip(0, 1)[..., None]
    image[depth > 1] = 0
    return np.asarray(depth > 1)
