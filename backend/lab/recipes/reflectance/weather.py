"""Air, cloud, shadow, snow and relief, composed over real ground: [rows, columns, bands]."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from ....arrays import Array
from ....imagery.radiometry import MICRONS
from ....training.synthesis import shapes

WAVELENGTHS = np.array(list(MICRONS.values()), np.float32) / MICRONS["blue"]
_SKYLIGHT = np.array(
    [0.6, 0.75, 0.85, 1, 1.06, 1.06], np.float32
)  # how far a shadow dims each band
_EXPOSURE_LAGS = (0, 1, 2, 0.5, 2.5, 3)


def air(rng: Generator, most: float | None = None) -> Array:
    """What the atmosphere adds to each band, after the read path has taken off what it can."""
    if most is None:
        most = float(rng.choice([0, 0.01, 0.03, 0.07], p=[0.62, 0.28, 0.08, 0.02]))
    fall_off = rng.uniform(2.5, 4) if most > 0.05 else rng.uniform(0, 3)
    return np.asarray(rng.uniform(0, most) * WAVELENGTHS**-fall_off, np.float32)


def miscorrection(rng: Generator) -> Array:
    """An atmospheric correction may take off too much, or more of one colour than another."""
    too_much = rng.uniform(0, 0.01) * (rng.random() < 0.2) * WAVELENGTHS ** -rng.uniform(0.5, 2.5)
    tilt = rng.normal(0, 0.003) * (rng.random() < 0.4) * np.array([0, 0.7, 1, 0, 0, 0])
    return np.asarray(tilt - too_much, np.float32)


def fractal(rng: Generator, size: int, grain: float) -> Array:
    """Noise of about unit spread, with ragged edges."""
    total, roughness = shapes.field(rng, size, grain), rng.uniform(0.25, 0.55)
    for octave in (1, 2, 3):
        total += roughness**octave * shapes.field(rng, size, max(grain / 2.3**octave, 1.5))
    return total


def relief(rng: Generator, size: int) -> Array:
    """The logarithm of the light on hills."""
    return rng.uniform(0.03, 0.27) * fractal(rng, size, shapes.log_uniform(rng, 5, 40))


def shadow(rng: Generator, image: Array, depth: float) -> tuple[Array, Array]:
    """With the share of NIR that it takes from each pixel."""
    noise = fractal(rng, len(image), shapes.log_uniform(rng, 12, 70))
    taken = depth * ((noise - rng.uniform(-0.8, 0.8)) * rng.uniform(2, 8)).clip(0, 1)
    return image * (1 - taken[..., None] * _SKYLIGHT ** rng.uniform(0, 1.3)).clip(0.02), taken


def veil(
    rng: Generator, image: Array, albedo: float, is_cumulus: bool = False
) -> tuple[Array, Array]:
    """Cloud, with the reflectance that it has at each pixel."""
    noise = fractal(rng, len(image), shapes.log_uniform(rng, 5, 70))
    rise = (noise - rng.uniform(-1.5, 1.5)).clip(0) * shapes.log_uniform(rng, 0.5, 4)
    if is_cumulus:  # small, sharp and few
        noise = fractal(rng, len(image), rng.uniform(2.5, 9))
        rise = (noise - rng.uniform(0.8, 2)).clip(0) * rng.uniform(1.5, 6)
    cloud = albedo * np.tanh(rise)
    # A cloud moves between the exposures of the bands, so its rim is coloured.
    drift = rng.normal(0, rng.choice([0.2, 0.7, 1.8]), 2)
    bands = np.dstack([shapes.shifted(cloud, *drift * lag) for lag in _EXPOSURE_LAGS])
    colour = WAVELENGTHS ** -rng.uniform(-0.15, 0.15 if albedo > 0.25 else 0.6)
    if albedo < 0.1:  # a correction takes much of the blue from a thin one
        colour[:2] *= rng.uniform(0.75, 1.1) ** np.array([1, 0.5])
    colour[4:] *= rng.uniform(0.5, 1.3 if is_cumulus else 1.1)
    passed = (1 - bands) ** rng.uniform(1, 2)
    return np.asarray(image * passed + bands * colour, np.float32), cloud
