"""The minimum patch area, applied to whole patches though only a window is read."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from rasterio.windows import Window

from ..arrays import Array, edge_values, label
from ..imagery.windows import grown, within
from .runs import Runs


def sieve(
    read_mask: Callable[[Window], Array], window: Window, inside: Array, min_pixels: int
) -> Array:
    """The pixels of `inside` that belong to a patch of at least `min_pixels`.

    A patch counts in full, even where it runs out of the window or the area.
    """
    halo = 0
    while True:
        wide = grown(window, halo)
        regions, sizes = label(read_mask(wide))
        here = regions[within(window, wide)]
        small = sizes < min_pixels
        small[0] = False
        undecided = np.zeros_like(small)
        undecided[edge_values(regions)] = small[edge_values(regions)]
        if not (undecided.any() and (undecided[here] & inside).any()):
            small[0] = True
            return np.asarray(~small[here] & inside)
        halo = 2 * halo or min(min_pixels, 32)


def sieved_runs(
    mask: Array,
    read_mask: Callable[[Window], Array],
    window: Window,
    inside: Array,
    min_pixels: int,
) -> Runs:
    """Sieves the window's `mask` in place, reading only strips around it, and returns its runs."""
    runs, is_clipped = Runs.of(mask), not inside.all()
    small = runs.sizes < min_pixels
    if is_clipped:
        small &= runs.sums(inside.view(np.uint8)) > 0  # the rest are not worth a look outside
    (top, bottom), (left, right) = window.toranges()
    strips = (
        *(Window(left, y, window.width, 1) for y in (top, bottom - 1)),
        *(Window(x, top, 1, window.height) for x in (left, right - 1)),
    )
    for strip, regions in zip(strips, runs.sides(), strict=True):
        if (doubtful := np.append(small, False)[regions]).any():
            large = sieve(read_mask, strip, doubtful.reshape(strip.height, -1), min_pixels)
            small[regions[large.ravel()]] = False
    mask[runs.only(small).pixels()] = False
    if not is_clipped:
        return runs.only(~small)
    mask &= inside
    return Runs.of(mask)
