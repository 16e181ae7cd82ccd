"""The scale and offset that turn stored values into a picture or into reflectance."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Array

_WHITES = (1.0, 255.0, 1023.0, 4095.0, 16383.0, 65535.0)
_LANDSAT_SCALING = 0.0000275, -0.2
_SENTINEL_OFFSET = -0.1


@dataclass(frozen=True)
class Calibration:
    scale: float
    offset: float = 0.0
    notice: str | None = None  # a message id, where the pixels overruled or stood in for metadata


def calibrate_picture(bands: Mapping[str, Array]) -> Calibration:
    """For a picture of more than 8 bits, whose depth a file seldom states."""
    visible = [bands[role] for role in ("red", "green", "blue") if role in bands]
    brightest = float(np.quantile(visible or list(bands.values()), 0.995))
    white = next((white for white in _WHITES if brightest <= 1.02 * white), brightest)
    if 0 < brightest <= 0.5 * white:  # it uses little of its depth, so it is stretched
        white = brightest / 0.8
    return Calibration(1 / white)


def bytes_are_reflectance(sample: Array) -> bool:
    """Unstretched, green land is nearly black in three bands and mid-grey in a fourth."""
    medians = np.sort(np.median(sample, 1)) / 255
    return bool(len(medians) > 3 and medians[2] < 0.12 and 0.15 < medians[-1] < 0.6)


def calibrate_reflectance(bands: Mapping[str, Array], scale: float, offset: float) -> Calibration:
    """`scale` and `offset` are the file's own, and may have Sentinel-2's offset wrong."""
    # Bands in files of their own run out at different places, each leaving zeros.
    bands = {
        role: values[values != 0] if values.any() else values for role, values in bands.items()
    }
    darkest = min(float(np.quantile(values, 0.01)) for values in bands.values())
    brightest = max(float(np.quantile(values, 0.9)) for values in bands.values())
    if scale == 1:
        if 6_500 < darkest < 12_000 < brightest:
            return Calibration(*_LANDSAT_SCALING, "took_as_landsat")
        if 100 < brightest < 2500 and _has_impossibly_dark_plants(bands):
            return Calibration(1 / 4095, 0, "took_full_scale")
        scale = _likely_scale(brightest)
        if abs(offset) >= 1:  # it is stated in stored values
            offset *= scale
    # An offset that makes the darkest ground negative has been applied already.
    if offset and darkest * scale + offset > -0.04:
        return Calibration(scale, offset)
    if offset:
        return Calibration(scale, 0, "ignored_offset")
    if darkest * scale > 0.092 and not _is_desert(bands, scale):
        return Calibration(scale, _SENTINEL_OFFSET, "removed_offset")
    return Calibration(scale)


def _likely_scale(brightest: float) -> float:
    """Reflectance is stored as a fraction, in per cent, or in ten-thousandths."""
    if brightest < 2:
        return 1
    return 0.01 if brightest < 100 else 1e-4


def _has_impossibly_dark_plants(bands: Mapping[str, Array]) -> bool:
    """No lit leaf is as dark as 0.02 in green, so such values are 12-bit, not ten-thousandths."""
    if not {"green", "red", "nir"} <= set(bands):
        return False
    green, red, nir = (np.median(bands[role]) for role in ("green", "red", "nir"))
    is_in_leaf = nir > 7 * green and red < 1.3 * green  # bare woods in shade are red
    return bool(green < 210 and is_in_leaf)


def _is_desert(bands: Mapping[str, Array], scale: float) -> bool:
    """Sand has no dark pixel either, but taking the offset off it leaves an unreal red."""
    if not {"blue", "red"} <= set(bands):
        return False
    blue, red = (np.median(bands[role]) * scale + _SENTINEL_OFFSET for role in ("blue", "red"))
    return bool(red > 0.08 and blue < 0.27 * red)
