"""A mask's connected regions, and the minimum patch area.

The minimum applies to whole patches, though only a window of the mask is read at a time.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from rasterio.windows import Window

from ..arrays import Array, connected_components, edge_values, group_sums, label
from ..imagery.windows import grown, within

ReadMask = Callable[[Window], Array]
_FIRST_MARGIN = 32  # pixels, at most


@dataclass(frozen=True)
class Runs:
    """A run-length encoded mask, row by row and from left to right. Runs are fewer than pixels."""

    shape: tuple[int, int]
    row: Array
    start: Array
    stop: Array
    region: Array  # numbered from 0. Pixels join along their sides.
    sizes: Array  # of the regions

    @classmethod
    def of(cls, mask: Array, classes: Array | None = None) -> Runs:
        """If `classes` are given, which must not be 0, pixels join only those of their own."""
        height, width = mask.shape
        # With an empty column on each side, no run spans two rows of the flattened mask.
        stride = width + 2
        padded = np.zeros((height, stride), bool if classes is None else classes.dtype)
        padded[:, 1:-1] = mask if classes is None else mask * classes
        flat = padded.ravel()
        steps = np.flatnonzero(flat[1:] != flat[:-1])
        begins = np.flatnonzero(flat[steps + 1])
        start, stop = steps[begins], steps[begins + 1]

        # Each run is joined to those that it touches in the row below.
        first_below = np.searchsorted(stop, start + stride, "right")
        count_below = np.searchsorted(start, stop + stride) - first_below
        upper = np.repeat(np.arange(len(start)), count_below)
        lower = _joined_ranges(first_below, count_below)
        if classes is not None:
            alike = flat[start[upper] + 1] == flat[start[lower] + 1]
            upper, lower = upper[alike], lower[alike]
        region = connected_components(len(start), upper, lower)

        row = start // stride
        sizes = group_sums(region, stop - start)
        return cls((height, width), row, start - row * stride, stop - row * stride, region, sizes)

    def only(self, is_wanted: Array) -> Runs:
        """Some of the regions, numbered afresh. `is_wanted` has a flag for each."""
        kept = np.flatnonzero(is_wanted[self.region])
        new_numbers = np.cumsum(is_wanted) - 1
        return Runs(
            shape=self.shape,
            row=self.row[kept],
            start=self.start[kept],
            stop=self.stop[kept],
            region=new_numbers[self.region[kept]],
            sizes=self.sizes[is_wanted],
        )

    def pixels(self) -> tuple[Array, Array]:
        """The row and the column of every pixel."""
        lengths = self.stop - self.start
        return np.repeat(self.row, lengths), _joined_ranges(self.start, lengths)

    def sides(self) -> list[Array]:
        """The region of each pixel along the top, bottom, left and right, or -1."""
        height, width = self.shape
        top, bottom, left, right = (np.full(n, -1) for n in (width, width, height, height))
        for side, here in ((top, self.row == 0), (bottom, self.row == height - 1)):
            lengths = self.stop[here] - self.start[here]
            side[_joined_ranges(self.start[here], lengths)] = np.repeat(self.region[here], lengths)
        for side, here in ((left, self.start == 0), (right, self.stop == width)):
            side[self.row[here]] = self.region[here]
        return [top, bottom, left, right]

    def sums(self, values: Array) -> Array:
        """Of each region, over a plane of bytes."""
        integral = cv2.integral(values)
        up_to_stop = integral[self.row + 1, self.stop] - integral[self.row, self.stop]
        up_to_start = integral[self.row + 1, self.start] - integral[self.row, self.start]
        return group_sums(self.region, up_to_stop - up_to_start)

    def classes(self, classes: Array) -> Array:
        """That of each region, from the plane that they were split by."""
        found = np.zeros(len(self.sizes), classes.dtype)
        found[self.region] = classes[self.row, self.start]
        return found


def sieve(read_mask: ReadMask, window: Window, inside: Array, min_pixels: int) -> Array:
    """The pixels of `inside` that belong to a patch of at least `min_pixels`.

    A patch counts in full, even where it runs out of the window or the area.
    """
    margin = 0
    while True:
        wider = grown(window, margin)
        regions, sizes = label(read_mask(wider))
        here = regions[within(window, wider)]
        is_small = sizes < min_pixels
        is_small[0] = False
        # A small region at the edge of what was read may be part of a large one.
        at_edge = edge_values(regions)
        undecided = np.zeros_like(is_small)
        undecided[at_edge] = is_small[at_edge]
        if not (undecided.any() and (undecided[here] & inside).any()):
            is_small[0] = True  # the background is dropped too
            return np.asarray(~is_small[here] & inside)
        margin = 2 * margin if margin else min(min_pixels, _FIRST_MARGIN)


def sieve_in_place(
    mask: Array, read_mask: ReadMask, window: Window, inside: Array, min_pixels: int
) -> None:
    """Sieves the window's `mask` and clips it to `inside`, reading only strips around it."""
    runs = Runs.of(mask)
    is_clipped = not inside.all()
    is_small = runs.sizes < min_pixels
    if is_clipped:  # regions wholly outside the area go anyway, and are not worth following
        is_small &= runs.sums(inside.view(np.uint8)) > 0

    for strip, regions in zip(_side_strips(window), runs.sides(), strict=True):
        may_continue = np.append(is_small, False)[regions]
        if may_continue.any():
            is_large = sieve(read_mask, strip, may_continue.reshape(strip.height, -1), min_pixels)
            is_small[regions[is_large.ravel()]] = False

    mask[runs.only(is_small).pixels()] = False
    mask &= inside


def _side_strips(window: Window) -> list[Window]:
    """The outermost pixels along the top, bottom, left and right."""
    (top, bottom), (left, right) = window.toranges()
    return [
        Window(left, top, window.width, 1),
        Window(left, bottom - 1, window.width, 1),
        Window(left, top, 1, window.height),
        Window(right - 1, top, 1, window.height),
    ]


def _joined_ranges(starts: Array, lengths: Array) -> Array:
    """`range(start, start + length)` for each pair, concatenated."""
    shifts = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    return np.asarray(shifts + np.arange(len(shifts)))
