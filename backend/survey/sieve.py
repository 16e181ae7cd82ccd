"""The minimum patch area, applied to whole patches though only a window is read."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from rasterio.windows import Window

from ..arrays import Array
from ..imagery.windows import grown, within
from ..regions import label, rim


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
        undecided[rim(regions)] = small[rim(regions)]
        if not (undecided.any() and (undecided[here] & inside).any()):
            small[0] = True
            return np.asarray(~small[here] & inside)
        halo = 2 * halo or min(min_pixels, 32)
