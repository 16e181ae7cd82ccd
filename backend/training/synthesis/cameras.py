"""Colour augmentation: the same ground through another camera, light and season."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from ...arrays import Array
from . import shapes

_GREY = np.full((3, 3), 1 / 3)


def photograph(rng: Generator, picture: Array) -> Array:
    """Apply a random set of changes to [rows, columns, red green blue], from 0 to 1."""
    picture = np.ascontiguousarray(picture)
    for probability, change in (
        (0.3, _senesce),
        (0.9, _recolour),
        (0.35, _shade),
        (0.35, _stretch),
        (0.8, _expose),
        (0.3, _colour_cast),
        (0.45, _tone_curves),
        (0.15, _duotone),
        (0.6, _blur_or_sharpen),
        (0.3, _add_noise),
        (0.3, _compress),
    ):
        if rng.random() < probability:
            picture = np.clip(change(rng, picture), 0, 1, dtype=np.float32)
    return np.asarray(np.maximum(picture, 1e-3))


def restyle(rng: Generator, picture: Array) -> Array:
    """Apply a style that `photograph` never gives, to validate a model on unseen cameras."""
    bands = cv2.split((picture * 255).astype(np.uint8))
    local = cv2.createCLAHE(4, (2, 2))
    styles = [
        [cv2.addWeighted(band, 0.3, cv2.equalizeHist(band), 0.7, 0) for band in bands],
        [local.apply(band) for band in bands],
        [bands[2], bands[1], bands[0]],
        [bands[1] // 2] * 3,
        [bands[0], bands[1], bands[2] // 4],
        [cv2.subtract(band, np.quantile(band, 0.15) * 0.9) for band in bands],
    ]
    return np.asarray(np.dstack(shapes.one_of(rng, styles)).clip(1) / 255)


def _senesce(rng: Generator, picture: Array) -> Array:
    """Leaves and grass die back, everywhere or in patches."""
    greenness = np.maximum(cv2.transform(picture, np.array([[-0.6, 1, -0.4]])), 0)
    strength = rng.uniform(0.6, 1.4) + 0.4 * shapes.field(rng, len(picture), rng.uniform(6, 50))
    towards = np.array([rng.uniform(0.2, 1.0), -0.6, rng.uniform(0, 0.6)], np.float32)
    return np.asarray(picture + (greenness * np.maximum(strength, 0))[..., None] * towards)


def _recolour(rng: Generator, picture: Array) -> Array:
    hue, _ = cv2.Rodrigues(np.full(3, rng.normal(0, 0.35) / np.sqrt(3)))
    saturation = shapes.log_uniform(rng, 0.35, 1.8)
    balance = np.diag(np.exp(rng.normal(0, 0.06, 3)))
    return cv2.transform(picture, balance @ (_GREY + saturation * (hue - _GREY)))


def _shade(rng: Generator, picture: Array) -> Array:
    """The shadow of a hill or a cloud."""
    slope = shapes.field(rng, len(picture), rng.uniform(30, 120)) * rng.uniform(1, 6)
    return np.asarray(picture * (1 - rng.uniform(0.2, 0.6) * np.clip(slope, 0, 1))[..., None])


def _expose(rng: Generator, picture: Array) -> Array:
    # From hazy to crushed shadows. The cap keeps a bright, even field from turning into texture.
    darkest = min(float(np.quantile(picture[::4, ::4], 0.02)), 0.35)
    black = rng.uniform(0, 1.1) * darkest if rng.random() < 0.7 else -rng.uniform(0, 0.25)
    stretched = np.maximum((picture - black) / (1 - black), 1e-4)
    gamma = shapes.log_uniform(rng, 0.7, 1.45)
    gain = shapes.log_uniform(rng, 0.65, 1.4)
    return np.asarray(gain * stretched**gamma)


def _stretch(rng: Generator, picture: Array) -> Array:
    """Each band spread over the whole range, as vendors do. A field alone is not stretched far."""
    low, high = np.quantile(picture[::4, ::4], (0.02, 0.98), axis=(0, 1)).astype(np.float32)
    stretched = (picture - low) / np.maximum(high - low, rng.uniform(0.45, 0.8))
    return np.asarray(picture + rng.uniform(0.5, 1) * (stretched + 0.3 * low - picture))


def _colour_cast(rng: Generator, picture: Array) -> Array:
    """A poor white balance, or too much or too little haze taken out of one band."""
    gain = np.exp(rng.normal(0, 0.14, 3))
    offset = rng.normal(0, 0.06, 3) * (1, 0.6, 1.6)
    return cv2.transform(picture, np.column_stack([np.diag(gain), offset]))


def _tone_curves(rng: Generator, picture: Array) -> Array:
    """Each band on its own curve. The labelled trees all have blue shadows, which others lack."""
    mean = picture[::4, ::4].mean((0, 1)) + 1e-3
    wanted = mean.mean() * np.exp(rng.normal((0, 0.05, -0.3), (0.25, 0.2, 0.45)))
    gamma = np.exp(rng.normal(0.1, 0.15) + rng.normal(0, 0.15, 3))
    return np.asarray(wanted.astype(np.float32) * (picture / mean) ** gamma.astype(np.float32))


def _duotone(rng: Generator, picture: Array) -> Array:
    """Replace the colours, so that the network must go by shape and texture."""
    grey = cv2.transform(picture, rng.dirichlet((2, 2, 1))[None])[..., None]
    shadow = rng.uniform(0, 0.2, 3)
    light = rng.uniform(0.3, 1.3, 3)
    return np.asarray(shadow.astype(np.float32) + grey * light.astype(np.float32))


def _blur_or_sharpen(rng: Generator, picture: Array) -> Array:
    blurred = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.3))
    sharpening = -1 if rng.random() < 0.4 else rng.uniform(0.3, 2.5)
    return np.asarray(picture + sharpening * (picture - blurred))


def _add_noise(rng: Generator, picture: Array) -> Array:
    grain = shapes.field(rng, len(picture), rng.uniform(1, 2))
    return np.asarray(picture + rng.uniform(0.004, 0.018) * grain[..., None])


def _compress(rng: Generator, picture: Array) -> Array:
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 90))]
    _, jpeg = cv2.imencode(".jpg", (picture * 255).astype(np.uint8), quality)
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.float32) / 255
