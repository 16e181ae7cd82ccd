"""Random fields and outlines, for composing scenes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from ...arrays import Array

Choice = TypeVar("Choice")


def one_of(rng: Generator, choices: Sequence[Choice]) -> Choice:
    return choices[int(rng.integers(len(choices)))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def field(rng: Generator, size: int, grain: float) -> Array:
    """Smooth noise of about unit spread, with bumps about `grain` pixels wide."""
    cells = int(size / grain) + 2
    noise = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC)


def blobs(rng: Generator, size: int, grain: float, cover: float) -> Array:
    """Ragged shapes over about the share `cover` of the square."""
    rough = field(rng, size, grain) + 0.3 * field(rng, size, max(grain / 3, 1))
    return np.asarray(rough > np.quantile(rough[::2, ::2], 1 - cover))


def block(rng: Generator, size: int, side: float) -> Array:
    """A rectangle at any angle, like a field or a felling coupe."""
    sides = side * rng.uniform(0.5, 1.6, 2)
    centre = rng.uniform(0, size, 2)
    angle = rng.uniform(0, 90)
    corners = cv2.boxPoints((tuple(centre), tuple(sides), angle))
    mask = np.zeros((size, size), np.uint8)
    cv2.fillConvexPoly(mask, corners.astype(np.int32), 1)
    return mask.astype(bool)


def track(rng: Generator, size: int, width: int) -> Array:
    """A line with a bend or two, like a road or a river."""
    mask = np.zeros((size, size), np.uint8)
    points = rng.uniform(-0.2 * size, 1.2 * size, (rng.integers(2, 5), 2))
    cv2.polylines(mask, [points.astype(np.int32)], False, 1, width)
    return mask.astype(bool)


def change_mask(rng: Generator, trees: Array) -> Array:
    """Where to paste other ground: nowhere, a block, everywhere, patches, or crowns."""
    size = len(trees)
    choice = rng.random()
    if choice < 0.3:
        return np.zeros_like(trees)
    if choice < 0.5:
        return block(rng, size, log_uniform(rng, 20, size))
    if choice < 0.55:
        return np.ones_like(trees)
    patches = blobs(rng, size, log_uniform(rng, 16, 80), rng.uniform(0.1, 0.6))
    if choice < 0.7:
        return patches
    # Whole crowns go, with their shadows, and the ground between them stays.
    return np.asarray(patches & (cv2.dilate(trees.astype(np.uint8), np.ones((7, 7))) > 0))


def missing_data(rng: Generator, size: int) -> Array:
    """Where a window runs off its image, or into a masked cloud."""
    if rng.random() < 0.3:
        return blobs(rng, size, size / 3, rng.uniform(0.05, 0.4))
    mask = np.ones((size, size), bool)
    top, left, bottom, right = rng.integers(0, size // 3, 4) * (rng.random(4) < 0.6)
    mask[top : size - bottom, left : size - right] = False
    return mask


def turned(rng: Generator, image: Array) -> Array:
    """In any of a square's eight orientations."""
    rotated = np.rot90(image, int(rng.integers(4)))
    return rotated[:: rng.choice([1, -1])]


def shifted(image: Array, columns: float, rows: float) -> Array:
    """Moved by so many pixels, and mirrored in at the edge."""
    matrix = np.array([[1, 0, columns], [0, 1, rows]], np.float32)
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
