"""Connected regions of a mask. Pixels join along their sides, never at a corner."""

from __future__ import annotations

import cv2
import numpy as np

from .arrays import Array


def label(mask: Array) -> tuple[Array, Array]:
    """Each pixel's region, and each region's size. Region 0 is all that lies outside the mask."""
    _, regions, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return regions, stats[:, cv2.CC_STAT_AREA]


def rim(plane: Array) -> Array:
    return np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])
