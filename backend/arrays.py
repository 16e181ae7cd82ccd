"""The array type that the backend passes around, and the values of its masks."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

# MERGED The array type that the backend passes around, and the values of its masks.

Array = NDArray[Any]

# In labels, masks and confidences: not labelled, or not assessed.
UNKNOWN = 255


# MERGED Connected regions of a mask. Pixels join along their sides, never at a corner.


def label(mask: Array) -> tuple[Array, Array]:
    """Each pixel's region, and each region's size. Region 0 is all that lies outside the mask."""
    _, regions, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return regions, stats[:, cv2.CC_STAT_AREA]


def rim(plane: Array) -> Array:
    return np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])


def components(count: int, first: Array, second: Array) -> Array:
    """The group of each of `count` things, given the pairs that are joined.

    Groups are numbered from 0, in the order of their first members.
    """
    root = np.arange(count)
    while len(first):
        np.minimum.at(root, np.maximum(first, second), np.minimum(first, second))
        while ((further := root[root]) != root).any():
            root = further
        first, second = root[first], root[second]
        apart = first != second
        first, second = first[apart], second[apart]
    return np.asarray((np.cumsum(root == np.arange(count)) - 1)[root])
