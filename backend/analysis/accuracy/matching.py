"""The second pass: scores that forgive an outline, after Backman, Wood and Roff (2026).

By segment, a patch is right if the other mask touches it anywhere. By distance, a pixel is right
if the other mask comes within a tolerance of it.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import rasterio
from rasterio.windows import Window

from ...arrays import Array, connected_components, group_sums, label
from ...contract.jobs.analysis import FALSE_ALARM, HIT, MISS
from ...imagery.windows import grown, overlap, within
from ...inference.tiles import Tiling
from .metrics import Confusion

BLOCK_SIZE = 1024  # any size gives the same scores
_SEGMENT_BUFFER = 2  # pixels; patches whose buffers meet are one segment
_MAX_OPENCV_KERNEL = 121  # pixels, past which OpenCV's dilation is the slower way


def match(
    outcomes_path: Path, positives: int, tolerance: Array, on_progress: Callable[[float], None]
) -> tuple[Confusion, Confusion]:
    """The scores by segment, and within the disc `tolerance`, from a raster of outcomes.

    Hits are pixels of the reference, which has `positives`. True negatives are not counted.
    """
    buffer = disc(_SEGMENT_BUFFER)
    halo = max(*tolerance.shape, *buffer.shape) // 2
    distant_alarms = distant_misses = 0
    with rasterio.open(outcomes_path) as dataset:
        whole = Window(0, 0, dataset.width, dataset.height)
        blocks = Tiling(whole, BLOCK_SIZE, 0).tiles(whole)
        map_segments = SegmentCounter(whole.width)
        reference_segments = SegmentCounter(whole.width)
        for done, block in enumerate(blocks):
            on_progress(done / len(blocks))
            padded = overlap(grown(block, halo), whole)
            inner = within(block, padded)
            outcomes = dataset.read(1, window=padded)
            hits = outcomes == HIT
            mapped = hits | (outcomes == FALSE_ALARM)
            reference = hits | (outcomes == MISS)
            for segments, mask in ((map_segments, mapped), (reference_segments, reference)):
                segments.add(block, dilate(mask, buffer)[inner], mask[inner], hits[inner])
            distant_alarms += _count_distant(mapped, reference, tolerance, inner)
            distant_misses += _count_distant(reference, mapped, tolerance, inner)

    alarms = map_segments.untouched
    misses = reference_segments.untouched
    by_segment = Confusion(positives - misses, alarms, misses)
    by_distance = Confusion(positives - distant_misses, distant_alarms, distant_misses)
    return by_segment, by_distance


def disc(distance: float, pixel_size: tuple[float, float] = (1, 1)) -> Array:
    """A kernel of the pixels whose centres are within `distance` of the middle one's."""
    distance *= 1 + 1e-6  # so that rounding does not lose a pixel at exactly that distance
    x, y = (side * np.arange(-(distance // side), distance // side + 1) for side in pixel_size)
    return np.asarray(np.hypot(x, y[:, None]) <= distance)


def dilate(mask: Array, kernel: Array) -> Array:
    """Dilation by a `disc`, in a time that does not grow with the disc."""
    if not mask.any():
        return mask
    if kernel.size <= _MAX_OPENCV_KERNEL:
        return np.asarray(cv2.dilate(mask.view(np.uint8), kernel.view(np.uint8)) > 0)

    # The disc's half-width at each number of rows from its centre, and -1 for beyond it.
    lower_half = kernel[len(kernel) // 2 :]
    half_widths = np.append(lower_half.sum(axis=1) // 2, -1).astype(np.int32)
    rows = np.arange(mask.shape[0], dtype=np.int32)[:, None]
    columns = np.arange(mask.shape[1], dtype=np.int32)

    # Down each column: how many rows away the nearest pixel of the mask is.
    far = len(rows) + len(half_widths)
    above = rows - np.maximum.accumulate(np.where(mask, rows, -far))
    below = np.minimum.accumulate(np.where(mask, rows, 2 * far)[::-1])[::-1] - rows
    rows_away = np.minimum(np.minimum(above, below), len(half_widths) - 1)

    # Along each row: whether the disc of such a pixel reaches here, from either side.
    reach = half_widths[rows_away]
    from_left = np.maximum.accumulate(columns + reach, axis=1) >= columns
    from_right = np.minimum.accumulate((columns - reach)[:, ::-1], axis=1)[:, ::-1] <= columns
    return np.asarray(from_left | from_right)


class SegmentCounter:
    """Counts the pixels of one mask's segments that the other mask never touches.

    Blocks come row by row. Only the open segments are kept: those that reach the edge of what has
    been seen, and so may go on into a later block. Segment 0 is the background.
    """

    def __init__(self, width: int) -> None:
        self._bottom = np.zeros(width, np.int64)  # the segment at the foot of each column
        self._right = np.zeros(0, np.int64)  # and at the end of each row of the last block
        self._pixels = np.zeros(1, np.int64)  # by open segment
        self._hits = np.zeros(1, np.int64)
        self._closed_untouched = 0

    @property
    def untouched(self) -> int:
        return self._closed_untouched + int(self._pixels[self._hits == 0].sum())

    def add(self, block: Window, buffered: Array, mask: Array, hits: Array) -> None:
        """`buffered` joins the pixels of `mask` into segments. `hits` are in both masks."""
        regions, areas = label(np.ascontiguousarray(buffered))
        columns = slice(block.col_off, block.col_off + block.width)

        # Number the block's regions after the open segments, and join those that meet at an edge.
        offset = len(self._pixels)
        top, left, bottom, right = (
            np.where(edge > 0, edge + offset, 0)
            for edge in (regions[0], regions[:, 0], regions[-1], regions[:, -1])
        )
        neighbours = np.array([self._bottom[columns], top])
        if block.col_off:
            neighbours = np.hstack([neighbours, [self._right, left]])
        earlier, later = neighbours[:, neighbours.all(axis=0)]
        segment_of = connected_components(offset + len(areas), earlier, later)

        region_pixels = np.bincount(regions[mask], minlength=len(areas))
        region_hits = np.bincount(regions[hits], minlength=len(areas))
        segment_pixels = group_sums(segment_of, np.append(self._pixels, region_pixels))
        segment_hits = group_sums(segment_of, np.append(self._hits, region_hits))

        # Count the segments that have ended, and renumber the rest.
        self._bottom[columns] = bottom
        on_bottom = segment_of[self._bottom]
        on_right = segment_of[right]
        is_open = np.zeros(len(segment_pixels), bool)
        is_open[0] = is_open[on_bottom] = is_open[on_right] = True
        self._closed_untouched += int(segment_pixels[~is_open & (segment_hits == 0)].sum())
        new_number = np.cumsum(is_open) - 1
        self._bottom = new_number[on_bottom]
        self._right = new_number[on_right]
        self._pixels = segment_pixels[is_open]
        self._hits = segment_hits[is_open]


def _count_distant(mask: Array, other: Array, tolerance: Array, inner: tuple[slice, slice]) -> int:
    """The pixels of `mask`, within `inner`, that `other` does not come near."""
    unmatched = mask[inner] & ~other[inner]
    if not unmatched.any():
        return 0
    return int(np.count_nonzero(unmatched & ~dilate(other, tolerance)[inner]))
