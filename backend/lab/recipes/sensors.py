"""The same reflectance through another sensor, sun and air."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...imagery.haze import MICRONS
from ...training.synthesis import shapes

_WAVELENGTHS = np.array(list(MICRONS.values()), np.float32) / MICRONS["blue"]


def observe(rng: Generator, dates: Array) -> Array:
    """`dates` is [2, rows, columns, bands], with the two SWIR bands last."""
    size = dates.shape[1]
    relief = rng.uniform(0, 0.25) * shapes.field(rng, size, rng.uniform(10, 40))
    air = _air(rng)
    seen = []
    for date, drift in zip(dates, (0, 0.9 if rng.random() < 0.15 else 0.25), strict=True):
        sun = relief * rng.uniform(0.5, 1.5) + 0.03 * shapes.field(rng, size, 12)
        lit = date * np.exp(sun + rng.normal(0, 0.06))[..., None].astype(np.float32)
        if rng.random() < 0.5:
            air = _air(rng)
        hazy = _weather(rng, lit) * (1 - 1.5 * air) + air
        seen.append(_record(rng, hazy, drift))
    images: Array = np.maximum(np.stack(seen), 1e-4)
    if rng.random() < 0.5:
        images[..., 4:] = 0
    return images


def _air(rng: Generator) -> Array:
    """What the atmosphere adds. The read path takes off most of it, where it finds plants."""
    most = rng.choice([0, 0.022, 0.07], p=[0.6, 0.36, 0.04])
    return np.asarray(rng.uniform(0, most) * _WAVELENGTHS ** -rng.uniform(1, 4), np.float32)


def _weather(rng: Generator, image: Array) -> Array:
    """The thin cloud and the shadow that a cloud mask lets through."""
    size = len(image)
    if rng.random() < 0.12:
        shadow = (shapes.field(rng, size, rng.uniform(8, 30)) * 3 - 1).clip(0, 1)
        skylight = np.array([0.6, 0.8, 0.85, 1, 1.05, 1.05], np.float32)
        image = image * (1 - rng.uniform(0.2, 0.7) * shadow[..., None] * skylight)
    if rng.random() < 0.22:
        veil = shapes.field(rng, size, shapes.log_uniform(rng, 5, 40)).clip(0)
        # The cloud moves between the exposures of the bands.
        drift = rng.normal(0, 1.2, 2)
        cloud = np.dstack([shapes.shifted(veil, *drift * lag) for lag in (0, 1, 2, 0.5, 2.5, 3)])
        white = _WAVELENGTHS ** -rng.uniform(0, 0.6)
        image = image + rng.uniform(0.005, 0.04) * cloud * white * (1 - image)
    return image


def _record(rng: Generator, image: Array, drift: float) -> Array:
    image = shapes.shifted(image.astype(np.float32), *rng.normal(0, drift, 2))
    image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 0.7))
    if rng.random() < 0.6:  # Sentinel-2's SWIR has pixels twice as wide
        image[..., 4:] = cv2.GaussianBlur(image[..., 4:], (0, 0), 0.9)
    gain = np.exp(rng.normal(0, 0.035, 6))
    miscorrection = rng.normal(0, 0.004) * _WAVELENGTHS**-2 + rng.normal(0, 0.0012, 6)
    noise = rng.uniform(0.0002, 0.002) * rng.standard_normal(image.shape, np.float32)
    return np.asarray(image * gain + miscorrection + noise, np.float32)
