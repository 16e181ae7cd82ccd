"""The second pass: scores that forgive an outline, after Backman, Wood and Roff (2026)."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import rasterio
from rasterio.windows import Window

from ...arrays import Array, components, label
from ...contract.jobs.analysis import FALSE_ALARM, HIT, MISS
from ...imagery.windows import grown, overlap, within
from ...inference.tiles import Tiling
from ...outputs.runs import totals
from .metrics import Confusion

# MERGED The segments of one mask, followed across blocks that come row by row.


class Segments:
    """Counts the pixels of segments that the other mask never touches.

    Only segments that reach the edge of what has been seen are remembered. Number 0 is none.
    """

    def __init__(self, width: int) -> None:
        self._edge = np.zeros(width, np.int64)  # the segment at the foot of each column
        self._side = np.zeros(0, np.int64)  # and at the end of each row of the last block
        self._sizes = self._shared = np.zeros(1, np.int64)
        self._settled = 0

    @property
    def untouched(self) -> int:
        return self._settled + int(self._sizes[self._shared == 0].sum())

    def add(self, block: Window, buffered: Array, own: Array, shared: Array) -> None:
        """`buffered` joins the pixels of `own` into segments. `shared` are in both masks."""
        regions, areas = label(np.ascontiguousarray(buffered))
        known, columns = len(self._sizes), slice(block.col_off, block.col_off + block.width)
        top, left, bottom, right = (
            np.where(side > 0, side + known, 0)
            for side in (regions[0], regions[:, 0], regions[-1], regions[:, -1])
        )
        pairs = np.array([self._edge[columns], top])
        if block.col_off:
            pairs = np.hstack([pairs, [self._side, left]])
        group = components(known + len(areas), *pairs[:, pairs.all(0)])
        sizes, hits = (
            totals(group, np.append(earlier, np.bincount(regions[part], minlength=len(areas))))
            for earlier, part in ((self._sizes, own), (self._shared, shared))
        )

        self._edge[columns] = bottom
        edge, side = group[self._edge], group[right]
        is_open = np.zeros(len(sizes), bool)
        is_open[0] = is_open[edge] = is_open[side] = True
        self._settled += int(sizes[~is_open & (hits == 0)].sum())
        renumbered = np.cumsum(is_open) - 1
        self._edge, self._side = renumbered[edge], renumbered[side]
        self._sizes, self._shared = sizes[is_open], hits[is_open]


# MERGED The pixels that lie within a distance of a mask.

_SMALL = 121  # pixels in a kernel, past which dilating is the slower way


def disc(distance: float, sides: tuple[float, float] = (1, 1)) -> Array:
    """The pixels whose centres are within `distance` of the middle one's. They may be oblong."""
    distance *= 1 + 1e-6
    x, y = (side * np.arange(-(distance // side), distance // side + 1) for side in sides)
    return np.asarray(np.hypot(x, y[:, None]) <= distance)


def near(mask: Array, kernel: Array) -> Array:
    """`mask` dilated by a disc, in a time that does not grow with the disc."""
    if not mask.any():
        return mask
    if kernel.size <= _SMALL:
        return np.asarray(cv2.dilate(mask.view(np.uint8), kernel.view(np.uint8)) > 0)
    # How far a pixel reaches along a row, by how many rows away it is. Then comes "not at all".
    reaches = np.append(kernel[len(kernel) // 2 :].sum(1) // 2, -1).astype(np.int32)
    rows, columns = (np.arange(length, dtype=np.int32) for length in mask.shape)
    y, far = rows[:, None], len(rows) + len(reaches)
    above = y - np.maximum.accumulate(np.where(mask, y, -far))
    below = np.minimum.accumulate(np.where(mask, y, 2 * far)[::-1])[::-1] - y
    reach = reaches[np.minimum(np.minimum(above, below), len(reaches) - 1)]
    from_left = np.maximum.accumulate(columns + reach, 1) >= columns
    from_right = np.minimum.accumulate((columns - reach)[:, ::-1], 1)[:, ::-1] <= columns
    return np.asarray(from_left | from_right)


# MERGED The second pass: scores that forgive an outline, after Backman, Wood and Roff (2


BLOCK = 1024  # any size gives the same scores
_BUFFER = disc(2)


def match(
    layer: Path, positives: int, tolerance: Array, on_progress: Callable[[float], None]
) -> tuple[Confusion, Confusion]:
    """By segment, and within the disc `tolerance`, from a layer of outcomes.

    Hits are pixels of the reference, which has `positives`. True negatives are not counted.
    """
    halo = max(*tolerance.shape, *_BUFFER.shape) // 2
    with rasterio.open(layer) as dataset:
        whole = Window(0, 0, dataset.width, dataset.height)
        blocks = Tiling(whole, BLOCK, 0).tiles(whole)
        segments, far = [Segments(whole.width), Segments(whole.width)], [0, 0]
        for done, block in enumerate(blocks):
            on_progress(done / len(blocks))
            wide = overlap(grown(block, halo), whole)
            outcomes, inner = dataset.read(1, window=wide), within(block, wide)
            hits = outcomes == HIT
            masks = [hits | (outcomes == alone) for alone in (FALSE_ALARM, MISS)]
            for n, (mask, other) in enumerate((masks, masks[::-1])):
                segments[n].add(block, near(mask, _BUFFER)[inner], mask[inner], hits[inner])
                if (alone := mask[inner] & ~hits[inner]).any():
                    far[n] += int(np.count_nonzero(alone & ~near(other, tolerance)[inner]))
    alarms, misses = (part.untouched for part in segments)
    return Confusion(positives - misses, alarms, misses), Confusion(positives - far[1], *far)
