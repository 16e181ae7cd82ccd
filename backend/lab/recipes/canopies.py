"""Rendered closed forest and open ground, as the labelled pictures hold few kinds of canopy."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...training.synthesis import shapes
from .pictures import LabelledScene

_SIZE, _RESOLUTION = 256, 0.6
_LEAVES = np.array([[0.25, 0.42, 0.2], [0.4, 0.55, 0.3], [0.5, 0.48, 0.18]], np.float32)
_TWIGS = np.array([[0.45, 0.38, 0.35], [0.5, 0.45, 0.47], [0.35, 0.28, 0.22]], np.float32)


def render(rng: Generator) -> LabelledScene:
    """A wood, perhaps beside open ground of like colours, on two dates with their own sun."""
    height, crowns = _crowns(rng, shapes.log_uniform(rng, 3.5, 14))
    evergreen = shapes.field(rng, _SIZE, 50) + rng.normal(0, 0.4, crowns.max() + 1)[crowns]
    deciduous = evergreen < rng.uniform(0.3, 2.5)
    wooded = ~shapes.block(rng, _SIZE, 190) if rng.random() < 0.7 else np.ones_like(deciduous)
    relief = rng.uniform(0, 12) * shapes.field(rng, _SIZE, rng.uniform(50, 120))
    is_cut = rng.random() < 0.5
    dates = []
    for is_winter in (False, rng.random() < 0.4):
        bare = deciduous & is_winter
        leaves, twigs = (rng.dirichlet((1, 1, 1)) @ colours for colours in (_LEAVES, _TWIGS))
        tints = np.exp(rng.normal(0, rng.uniform(0.02, 0.1), (crowns.max() + 1, 3)))[crowns]
        wood = np.where(bare[..., None], twigs * _branches(rng), leaves * tints / (1 + is_winter))
        ground = _cutover(rng, twigs) if is_cut else _field(rng, twigs if is_winter else leaves)
        colour = np.where(wooded[..., None], wood, ground)
        surface = relief + wooded * np.where(bare, 0.3 * height, height)
        picture = cv2.GaussianBlur(colour * _light(rng, surface), (0, 0), rng.uniform(0.3, 0.7))
        dates.append(np.dstack([picture.clip(0.01, 1), wooded]).astype(np.float32))
    return LabelledScene(dates, _RESOLUTION)


def _crowns(rng: Generator, width: float) -> tuple[Array, Array]:
    """The canopy's height in pixels, and which crown each pixel belongs to."""
    crowding = np.exp(0.4 * shapes.field(rng, _SIZE, 40)) / width**2
    between = (rng.random((_SIZE, _SIZE)) > crowding).astype(np.uint8)
    distance, nearest = cv2.distanceTransformWithLabels(between, cv2.DIST_L2, 5)
    crowns = np.asarray(nearest, int)
    tall = rng.uniform(0.15, 0.5) * rng.standard_normal(int(crowns.max()) + 1)[crowns]
    dome = np.sqrt(np.maximum(1 - (distance / (0.7 * width)) ** 2, 0))
    clumps = shapes.field(rng, _SIZE, max(width / 3, 1.2)) * rng.uniform(0.05, 0.2)
    return width * (1 + tall + 0.6 * dome + clumps), crowns


def _light(rng: Generator, surface: Array) -> Array:
    """[rows, columns, 1]: slopes that face the sun are bright, and what lies behind is shaded."""
    surface = cv2.GaussianBlur(surface.astype(np.float32), (0, 0), 0.6)
    angle, steepness = rng.uniform(0, 2 * np.pi), rng.uniform(0.6, 2)
    sun = np.array([np.cos(angle), np.sin(angle)])
    rises = [(shapes.shifted(surface, *step * sun) - surface) / step for step in (1, 2, 4, 7)]
    shade = (np.max(rises, 0) - steepness + 0.5).clip(0, 1)
    light = (1 - 0.25 * np.tanh(rises[0])) * (1 - rng.uniform(0.3, 0.8) * shade)
    return np.asarray(light[..., None])


def _branches(rng: Generator) -> Array:
    """Bare trunks and their shadows are short streaks that all lean one way."""
    line = np.zeros((7, 7), np.float32)
    x, y = rng.integers(7), rng.integers(2)
    cv2.line(line, (int(x), int(y)), (int(6 - x), int(6 - y)), 1)
    streaks = cv2.filter2D(shapes.field(rng, _SIZE, 1), -1, line / np.sqrt(line.sum()))
    grain = streaks + shapes.field(rng, _SIZE, rng.uniform(1, 3))
    return np.asarray(np.exp(rng.uniform(0.08, 0.22) * grain)[..., None])


def _cutover(rng: Generator, colour: Array) -> Array:
    """As rough and brown as bare forest, but blotchy, with logs that lie every way, and tracks."""
    rough = sum(
        rng.uniform(0.02, 0.08) * shapes.field(rng, _SIZE, grain) for grain in (1, 3, 8, 30)
    )
    litter = np.zeros((_SIZE, _SIZE), np.float32)
    for start in rng.uniform(0, _SIZE, (rng.integers(30, 500), 2)):
        ends = np.array([start, start + rng.normal(0, 5, 2)], np.int32)
        cv2.polylines(litter, [ends], False, rng.normal(0.1, 0.2))
    for _ in range(rng.integers(5)):
        litter[shapes.track(rng, _SIZE, int(rng.integers(2, 7)))] = rng.normal(0.1, 0.15)
    weeds = rng.uniform(0, 0.2) * shapes.field(rng, _SIZE, 12).clip(0)[..., None] * (-1, 0.3, -1)
    soil = colour * rng.uniform(0.9, 1.5) * (1, 1, rng.uniform(0.75, 1))
    return np.asarray(soil * np.exp((rough + litter)[..., None] + weeds))


def _field(rng: Generator, colour: Array) -> Array:
    """Patchy, grainy and sometimes in rows, but with no shadows of its own."""
    grains = (rng.uniform(0, 0.04) * shapes.field(rng, _SIZE, grain) for grain in (1, 4, 15, 50))
    contrast = (rng.random() < 0.4) * rng.uniform(0, 0.08)
    rows = contrast * np.sin(np.arange(_SIZE) * rng.uniform(0.5, 2))
    return np.asarray(colour * rng.uniform(0.8, 1.4) * np.exp(sum(grains) + rows)[..., None])
