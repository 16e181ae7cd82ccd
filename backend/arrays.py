"""The array type that the backend passes around, and small operations on masks and groups."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# In labels, masks and confidences: not labelled, or not assessed.
UNKNOWN = 255
# In a tile's confidences, the other reasons why a pixel is not assessed. Lower is better.
OBSCURED = 254  # by cloud, shadow or snow
OUT_OF_LEAF = 253
ASSESSED = 0


def label(mask: Array) -> tuple[Array, Array]:
    """Each pixel's region, and each region's size. Region 0 is all that lies outside the mask.

    Pixels join along their sides, never at a corner.
    """
    _, regions, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return regions, stats[:, cv2.CC_STAT_AREA]


def edge_values(plane: Array) -> Array:
    """The first and last rows and columns, joined into one line."""
    return np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])


def connected_components(count: int, first: Array, second: Array) -> Array:
    """The connected component of each of `count` nodes, given the pairs that are joined.

    Components are numbered from 0, in the order of their first members.
    """
    # Union-find, on all pairs at once: point each higher root at the lower, then flatten.
    root = np.arange(count)
    while len(first):
        np.minimum.at(root, np.maximum(first, second), np.minimum(first, second))
        while ((next_root := root[root]) != root).any():
            root = next_root
        first, second = root[first], root[second]
        apart = first != second
        first, second = first[apart], second[apart]
    numbers = np.cumsum(root == np.arange(count)) - 1
    return np.asarray(numbers[root])


def group_sums(groups: Array, values: Array, count: int = 0) -> Array:
    """The sum of the whole numbers in each group, for at least `count` groups."""
    return np.bincount(groups, values, count).astype(np.int64)


def group_minima(groups: Array, values: Array) -> Array:
    """The least value in each group."""
    minima = np.full(groups.max(initial=-1) + 1, values.max(initial=0))
    np.minimum.at(minima, groups, values)
    return minima
