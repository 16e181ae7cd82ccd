"""Cloud, shadow and snow in reflectance, for when the quality band is absent or wrong."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..arrays import Array
from .reader import Pixels

ROLES = ("blue", "green", "red", "nir")
_BUFFER_METRES = 40

# Plants under a clear sky in one scene: a reflectance for each of ROLES, or None where it has none.
Baseline = Array | None
Detector = Callable[[Pixels], Array]


def baseline(sample: Sequence[Pixels]) -> Baseline:
    values = np.array([np.concatenate([p.bands[role][p.clear] for p in sample]) for role in ROLES])
    plants = values[:, values[3] > 2.5 * np.maximum(values[2], 0.02)]
    return np.median(plants, 1) if plants.shape[1] > 0.02 * values.shape[1] else None


def screen(
    dates: Sequence[Pixels],
    baselines: Sequence[Baseline],
    resolution: float,
    extra: Detector | None = None,
) -> list[Pixels]:
    """The same dates, with all that hides the ground marked and buffered."""
    smooth = [_smoothed(pixels) for pixels in dates]
    hidden = [
        pixels.obscured
        | (pixels.present & _wide(_cloud(bands, usual) | _deep_shadow(bands, usual)))
        for pixels, bands, usual in zip(dates, smooth, baselines)
    ]
    radius = int(np.clip(round(_BUFFER_METRES / resolution), 1, 8))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    screened = []
    for index, pixels in enumerate(dates):
        mask = hidden[index] | extra(pixels) if extra else hidden[index]
        for other in {index - 1, index + 1} & set(range(len(dates))):
            darker = _darker(smooth[index], smooth[other], baselines[index], baselines[other])
            mask = mask | _wide(darker & pixels.present & dates[other].present & ~hidden[other])
        buffered = cv2.dilate(mask.astype(np.uint8), disc) > 0
        screened.append(replace(pixels, obscured=buffered & pixels.present))
    return screened


def _smoothed(pixels: Pixels) -> Array:
    """A moving cloud lies in a different place in each band, so its rim is coloured."""
    present = pixels.present.astype(np.float32)
    weight = cv2.blur(present, (3, 3)) + 1e-6
    return np.stack([cv2.blur(pixels.bands[role] * present, (3, 3)) / weight for role in ROLES])


def _cloud(bands: Array, usual: Baseline) -> Array:
    """Cloud and snow are white, where soil is red and haze over water has no NIR."""
    blue, _, red, nir = bands
    thick = (blue - 0.5 * red > 0.06) & (blue > 0.92 * red) & (red > 0.075) & (nir > 0.7 * blue)
    if usual is None:
        return np.asarray(thick)
    more_blue, more_green, more_red = bands[:3] - usual[:3, None, None]
    veiled = (more_blue > 0.025) & (np.maximum(more_green, more_red) < 1.15 * more_blue)
    return np.asarray(thick | (veiled & (nir > 2 * red)))


def _deep_shadow(bands: Array, usual: Baseline) -> Array:
    """Still green, unlike water or burnt ground, but too dark to judge."""
    _, _, red, nir = bands
    if usual is None:
        return np.zeros(red.shape, bool)
    return np.asarray(
        (nir < min(0.1, 0.4 * usual[3])) & (red < usual[2]) & (nir > 2 * red) & (nir > 0.03)
    )


def _darker(bands: Array, other: Array, usual: Baseline, other_usual: Baseline) -> Array:
    """Shadow takes NIR and red alike. Felling and leaf fall take NIR, and add red."""
    haze = 0 if usual is None or other_usual is None else max(other_usual[2] - usual[2], 0)
    return np.asarray(
        (bands[3] < 0.6 * other[3]) & (bands[2] + haze < other[2] + 0.003) & (other[3] > 0.1)
    )


def _wide(mask: Array) -> Array:
    """Without what is as narrow as a road or a roof."""
    return np.asarray(cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5))) > 0)
