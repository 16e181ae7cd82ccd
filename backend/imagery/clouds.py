"""Cloud, shadow and snow in one date of reflectance, for when the quality band is absent or wrong.

A small network finds them. It never sees another date, as whatever is darker or brighter than on
another date may be the very change that is to be mapped.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..arrays import Array, label
from ..io.networks import open_on_cpu
from .reader import Pixels

NETWORK = Path(__file__).resolve().parents[2] / "resources/clouds/network.onnx"
ROLES = ("blue", "green", "red", "nir")
INPUTS = (*ROLES, "swir1")
_SHRINK = 2  # the network's pixels are this many times as wide as the map's
_STRIDE = 4
_SURE, _FAINT = 1.5, -3.0  # log-odds: a faint veil counts where it joins a sure one
_FAINTEST = -4.5  # and a fainter one just beside that
_SUREST = 6
_CLOUDY, _LIKELY = 0.02, -1.0  # where this share is surely cloud, less will do for the rest
_FRINGE_METRES = 60  # a cloud's rim is fainter than it can see

Detector = Callable[[Pixels], Array]


def screen(pixels: Pixels, resolution: float, detector: Detector | None = None) -> Pixels:
    """The same date, with all that hides the ground marked."""
    if not pixels.clear.any():
        return pixels
    fringe = int(np.clip(round(_FRINGE_METRES / resolution), 2, 6))  # pixels
    hidden = _find(pixels, fringe // _SHRINK) | _grown(pixels.obscured, fringe // 2)
    if detector:
        hidden |= _grown(detector(pixels), fringe)
    return replace(pixels, obscured=hidden & pixels.present)


def _find(pixels: Pixels, fringe: int) -> Array:
    rows, columns = pixels.present.shape
    image = _shrunk(pixels)
    logits = _session().run(None, {"image": image[None]})[0][0, 0]
    # Averaged, as what is as small as a roof is no cloud.
    weight = (image[0] > 0).astype(np.float32)
    logits = cv2.blur(logits.clip(-_SUREST, _SUREST) * weight, (3, 3))
    logits = np.where(weight, logits / np.maximum(cv2.blur(weight, (3, 3)), 0.1), -_SUREST)
    found = np.asarray(logits > _SURE)
    if found.sum() > _CLOUDY * weight.sum():
        found = np.asarray(logits > _LIKELY)
    if found.any():
        regions, sizes = label(np.asarray(logits > _FAINT))
        is_cloud = np.zeros(len(sizes), bool)
        is_cloud[regions[found]] = True
        beside = _grown(is_cloud[regions], 2 * fringe) & (logits > _FAINTEST)
        found = _grown(is_cloud[regions] | beside, fringe)
    return np.asarray(found.repeat(_SHRINK, 0).repeat(_SHRINK, 1)[:rows, :columns])


def _shrunk(pixels: Pixels) -> Array:
    """The network's input, in which 0 means no data."""
    rows, columns = pixels.present.shape
    padding = [(0, -side % (_SHRINK * _STRIDE)) for side in (rows, columns)]

    def mean(values: Array) -> Array:
        whole = np.pad(values, padding) if any(after for _, after in padding) else values
        scale = 1 / _SHRINK
        return np.asarray(cv2.resize(whole, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))

    share = mean(pixels.present.astype(np.float32))
    weight = (share > 0) / np.maximum(share, 1e-3)
    image = np.zeros((len(INPUTS), *share.shape), np.float32)
    for plane, role in zip(image, INPUTS, strict=True):
        if role in pixels.bands:
            np.clip(mean(pixels.bands[role]) * weight, 1e-4, 1, out=plane)
    image *= share > 0
    return image


@functools.cache
def _session() -> Any:
    return open_on_cpu(NETWORK)


def _grown(mask: Array, reach: int) -> Array:
    if not mask.any() or mask.all():
        return mask
    disc = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) < reach + 0.5
    return np.asarray(cv2.dilate(mask.view(np.uint8), disc.view(np.uint8))).view(bool)
