"""How far one date lies out of register with another."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ..arrays import Array
from .reader import Pixels

Shift = tuple[float, float]
LARGEST_SHIFT = 12  # pixels of the grid
_WEAKEST_MATCH = 0.25
# Resampling blurs small gaps, which costs more than a shift this small does.
_NEGLIGIBLE = 0.35


def measure_shift(reference: Sequence[Pixels], moving: Sequence[Pixels]) -> Shift | None:
    """Columns and rows, from the same sample windows of both. None where they can't be matched."""
    shifts = [
        shift
        for pair in zip(reference, moving, strict=True)
        if (shift := _match(*pair)) is not None
    ]
    if not shifts:
        return None
    usual = np.median(shifts, 0)
    agreeing = np.hypot(*(shifts - usual).T) < 1.5
    if agreeing.mean() < 0.5:
        return None
    return float(usual[0]), float(usual[1])


def correction(shift: Shift) -> Shift:
    """Whole pixels where they are near enough, as those move without blur."""
    whole = round(shift[0]), round(shift[1])
    return whole if np.hypot(*np.subtract(shift, whole)) < _NEGLIGIBLE else shift


def _match(reference: Pixels, moving: Pixels) -> Array | None:
    reach = min(LARGEST_SHIFT, min(reference.present.shape) // 5)
    if reach < 4 or min(reference.clear.mean(), moving.clear.mean()) < 0.3:
        return None
    fixed, moved = _detail(reference), _detail(moving)
    inner = fixed[reach:-reach, reach:-reach]
    scores = cv2.matchTemplate(moved, inner, cv2.TM_CCORR_NORMED)
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    best = scores[row, column]
    if best < _WEAKEST_MATCH or not (0 < row < 2 * reach and 0 < column < 2 * reach):
        return None
    # Rows of crops, and anything else that repeats, match in more than one place.
    rivals = scores.copy()
    rivals[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4] = 0
    if rivals.max() > 0.8 * best:
        return None
    across, down = scores[row, column - 1 : column + 2], scores[row - 1 : row + 2, column]
    return np.array([column - reach + _peak(*across), row - reach + _peak(*down)])


def _peak(before: float, best: float, after: float) -> float:
    return float((before - after) / (2 * (before - 2 * best + after) - 1e-9))


def _detail(pixels: Pixels) -> Array:
    """[rows, columns, bands] of fine pattern, capped so that a new clearing can't outvote it."""
    clear = pixels.clear.astype(np.float32)
    weight = cv2.GaussianBlur(clear, (0, 0), 2) + 1e-6
    planes = []
    for role in [role for role in ("red", "green", "nir") if role in pixels.bands]:
        values = pixels.bands[role] * clear
        detail = (values - cv2.GaussianBlur(values, (0, 0), 2) / weight) * clear
        planes.append(np.tanh(detail / (3 * np.median(np.abs(detail[pixels.clear])) + 1e-5)))
    return np.dstack(planes).astype(np.float32)
