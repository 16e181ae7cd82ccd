"""How far one date lies out of register with another."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ..arrays import Array
from .reader import Pixels

Shift = tuple[float, float]
LARGEST_SHIFT = 12  # pixels of the grid
_WEAKEST_MATCH = 0.08
# Resampling blurs small gaps, which costs more than a shift this small does.
_NEGLIGIBLE = 0.35


def measure_shift(reference: Sequence[Pixels], moving: Sequence[Pixels]) -> Shift | None:
    """Columns and rows, from the same sample windows of both. None where they can't be matched."""
    radius = min(LARGEST_SHIFT, min(reference[0].present.shape) // 5)  # of the search
    if radius < 4:
        return None
    inner = np.s_[radius:-radius, radius:-radius]
    correlations = [
        cv2.matchTemplate(_edges(moved), _edges(fixed)[inner], cv2.TM_CCORR_NORMED)
        for fixed, moved in zip(reference, moving, strict=True)
        if min(fixed.clear.mean(), moved.clear.mean()) > 0.3
    ]
    if not correlations:
        return None
    # Pooled, since across seasons no one window matches well enough to be believed.
    scores = np.mean(correlations, 0)
    row, column = map(int, np.unravel_index(scores.argmax(), scores.shape))
    if not (0 < row < 2 * radius and 0 < column < 2 * radius):
        return None

    # Rows of crops, and anything else that repeats, match in more than one place. So does noise.
    scores -= np.median(scores)
    elsewhere = scores.copy()
    elsewhere[max(row - 4, 0) : row + 5, max(column - 4, 0) : column + 5] = 0
    least_score = max(_WEAKEST_MATCH / len(correlations) ** 0.5, 1.4 * elsewhere.max())
    if scores[row, column] < least_score:
        return None
    across = _subpixel_peak(*scores[row, column - 1 : column + 2])
    down = _subpixel_peak(*scores[row - 1 : row + 2, column])
    return column - radius + across, row - radius + down


def correction(shift: Shift) -> Shift:
    """Whole pixels where they are near enough, as those move without blur."""
    whole = round(shift[0]), round(shift[1])
    return whole if np.hypot(*np.subtract(shift, whole)) < _NEGLIGIBLE else shift


def _subpixel_peak(before: float, best: float, after: float) -> float:
    """Where the parabola through three scores peaks, from the middle one."""
    return float((before - after) / (2 * (before - 2 * best + after) - 1e-9))


def _edges(pixels: Pixels) -> Array:
    """[rows, columns, 2]: which way edges run, whichever side is the brighter.

    Their strength is capped, so that a new clearing can't outvote the rest.
    """
    inside = cv2.erode(pixels.clear.astype(np.uint8), np.ones((5, 5))) > 0
    edges = np.zeros(inside.shape, np.complex64)
    roles = sorted({"red", "green", "nir"} & set(pixels.bands)) if inside.any() else []
    for role in roles:
        smooth = cv2.GaussianBlur(pixels.bands[role], (3, 3), 0.7)
        gradient = cv2.Sobel(smooth, -1, 1, 0) + 1j * cv2.Sobel(smooth, -1, 0, 1)
        power = np.abs(gradient) ** 2
        # Squaring doubles the angle, so opposite gradients agree.
        edges += inside * gradient**2 / (power + 4 * np.median(power[inside]) + 1e-10)
    return np.dstack([edges.real, edges.imag])
