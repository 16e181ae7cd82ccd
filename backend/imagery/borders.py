"""Pixels that hold no picture: declared, NaN, or a black or white border that nobody declared."""

from __future__ import annotations

import cv2
import numpy as np

from ..arrays import Array
from ..models.card import PICTURE
from ..regions import label, rim
from .sheet import Sheet

_SHORTEST_BORDER = 48  # pixels along the window's edge


def find(stored: Array, nodata: float | None, sheet: Sheet) -> Array:
    """`stored` is [bands, rows, columns], and `nodata` is its file's."""
    empty = np.zeros(stored.shape[1:], bool)
    if stored.dtype.kind == "f":
        empty |= ~(np.abs(stored) < 1e30).all(0)
    for value in {nodata, sheet.nodata} - {None}:
        # One band of a real pixel may well be at either end of its range.
        empty |= (stored == value).all(0) if value in (0, 255) else (stored == value).any(0)

    black = (stored == 0).all(0)
    if sheet.units == PICTURE:
        white = (stored >= 0.999 * (sheet.white or np.inf)).all(0)
        border = (_at_the_edge(black) | _at_the_edge(white)) & ~empty
        # Averaging and JPEG both smear a border into the pixel beside it.
        return np.asarray(empty | (cv2.dilate(border.astype(np.uint8), np.ones((3, 3))) > 0))
    # No ground reflects like this, so these are fill wherever they lie.
    white = (stored == 65535).all(0) | (stored == 32767).all(0)
    return np.asarray(empty | black | white | (stored <= -9999).any(0))


def _at_the_edge(blank: Array) -> Array:
    """Only the regions that run along the edge, since shadows are black and roofs white too."""
    shortest = min(_SHORTEST_BORDER, sum(blank.shape))
    if rim(blank).sum() < shortest:
        return np.zeros_like(blank)
    regions, sizes = label(blank)
    is_border = np.bincount(rim(regions), minlength=len(sizes)) >= shortest
    is_border[0] = False
    return np.asarray(is_border[regions])
