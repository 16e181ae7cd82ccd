"""The minimum patch area, applied to whole patches though only a window is read."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
from rasterio.windows import Window

from ..arrays import Array
from ..imagery.windows import grown, within


def sieve(
    read_mask: Callable[[Window], Array], window: Window, inside: Array, min_pixels: int
) -> Array:
    """The pixels of `inside` that belong to a patch of at least `min_pixels`.

    A patch counts in full, even where it runs out of the window or the area.
    """
    halo = 0
    while True:
        wide = grown(window, halo)
        _, regions, stats, _ = cv2.connectedComponentsWithStats(
            read_mask(wide).view(np.uint8), connectivity=4
        )
        here = regions[within(window, wide)]
        small = stats[:, cv2.CC_STAT_AREA] < min_pixels
        small[0] = False
        rim = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
        undecided = np.zeros_like(small)
        undecided[rim] = small[rim]
        if not (undecided.any() and (undecided[here] & inside).any()):
            small[0] = True
            return np.asarray(~small[here] & inside)
        halo = 2 * halo or min(min_pixels, 32)
