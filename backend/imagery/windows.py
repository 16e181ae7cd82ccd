"""Arithmetic on windows of whole pixels."""

from __future__ import annotations

import math

import numpy as np
import rasterio.features
import shapely
from affine import Affine
from rasterio.windows import Window

from ..arrays import Array


def grown(window: Window, margin: int) -> Window:
    """With `margin` more pixels on every side."""
    return Window(
        window.col_off - margin,
        window.row_off - margin,
        window.width + 2 * margin,
        window.height + 2 * margin,
    )


def around(left: float, top: float, right: float, bottom: float) -> Window:
    """The smallest window that holds these bounds, rounding errors aside."""
    column, row = math.floor(left + 1e-4), math.floor(top + 1e-4)
    return Window(column, row, math.ceil(right - 1e-4) - column, math.ceil(bottom - 1e-4) - row)


def overlap(first: Window, second: Window) -> Window | None:
    """The pixels that both hold, or None."""
    column, row = max(first.col_off, second.col_off), max(first.row_off, second.row_off)
    width = min(first.col_off + first.width, second.col_off + second.width) - column
    height = min(first.row_off + first.height, second.row_off + second.height) - row
    return Window(column, row, width, height) if width > 0 and height > 0 else None


def within(inner: Window, outer: Window) -> tuple[slice, slice]:
    """The part of an array of `outer` that `inner` takes up."""
    row, column = inner.row_off - outer.row_off, inner.col_off - outer.col_off
    return slice(row, row + inner.height), slice(column, column + inner.width)


def spread(width: int, height: int, size: int, count: int) -> list[Window]:
    """A fixed sample: at most `count` by `count` windows, evenly spaced and none overlapping."""

    def spans(length: int) -> list[tuple[int, int]]:
        number = min(count, math.ceil(length / size))
        side = min(size, length // number)
        centres = (np.arange(number) + 0.5) * length / number
        return [(int(centre - side / 2), side) for centre in centres]

    return [Window(x, y, w, h) for y, h in spans(height) for x, w in spans(width)]


def box(window: Window) -> shapely.Polygon:
    """The window's outline, in pixels."""
    (top, bottom), (left, right) = window.toranges()
    return shapely.box(left, top, right, bottom)


def burn(shapes: Array, window: Window) -> Array:
    """The pixels whose centres lie in any of the shapes, which are in pixels."""
    size = window.height, window.width
    if not len(shapes):
        return np.zeros(size, bool)
    origin = Affine.translation(window.col_off, window.row_off)
    return np.asarray(
        rasterio.features.rasterize(shapes, size, transform=origin, dtype="uint8") > 0
    )
