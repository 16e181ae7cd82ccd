"""A mask as runs of pixels along its rows, which are far fewer than the pixels."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Array, components


@dataclass(frozen=True)
class Runs:
    """Row by row, from left to right."""

    shape: tuple[int, int]
    row: Array
    start: Array
    stop: Array
    region: Array  # numbered from 0. Pixels join along their sides.
    sizes: Array  # of the regions

    @classmethod
    def of(cls, mask: Array) -> Runs:
        height, width = mask.shape
        padded, stride = np.zeros((height, width + 2), bool), width + 2
        padded[:, 1:-1] = mask
        flat = padded.ravel()
        start, stop = np.flatnonzero(flat[1:] != flat[:-1]).reshape(-1, 2).T.copy()
        first_below = np.searchsorted(stop, start + stride, "right")
        count_below = np.searchsorted(start, stop + stride) - first_below
        upper = np.repeat(np.arange(len(start)), count_below)
        region = components(len(start), upper, ranges(first_below, count_below))
        row, sizes = start // stride, totals(region, stop - start)
        return cls((height, width), row, start - row * stride, stop - row * stride, region, sizes)

    def only(self, regions: Array) -> Runs:
        """`regions` has a flag for each."""
        kept = np.flatnonzero(regions[self.region])
        region = (np.cumsum(regions) - 1)[self.region[kept]]
        row, start, stop = self.row[kept], self.start[kept], self.stop[kept]
        return Runs(self.shape, row, start, stop, region, self.sizes[regions])

    def pixels(self) -> tuple[Array, Array]:
        lengths = self.stop - self.start
        return np.repeat(self.row, lengths), ranges(self.start, lengths)

    def sides(self) -> list[Array]:
        """The region of each pixel along the top, bottom, left and right, or -1."""
        height, width = self.shape
        top, bottom, left, right = (np.full(n, -1) for n in (width, width, height, height))
        for side, here in ((top, self.row == 0), (bottom, self.row == height - 1)):
            lengths = self.stop[here] - self.start[here]
            side[ranges(self.start[here], lengths)] = np.repeat(self.region[here], lengths)
        for side, here in ((left, self.start == 0), (right, self.stop == width)):
            side[self.row[here]] = self.region[here]
        return [top, bottom, left, right]

    def sums(self, values: Array) -> Array:
        """Of each region, over a plane of bytes."""
        integral = cv2.integral(values)
        ends = (integral[self.row + 1, x] - integral[self.row, x] for x in (self.stop, self.start))
        return totals(self.region, np.subtract(*ends))

    def minima(self, values: Array) -> Array:
        """Of each region, over a plane of bytes."""
        bounds = np.column_stack([self.start, self.stop]) + self.row[:, None] * self.shape[1]
        of_runs = np.minimum.reduceat(np.append(values, np.uint8(0)), bounds.ravel())[::2]
        return least(self.region, of_runs)


def ranges(starts: Array, lengths: Array) -> Array:
    """Many an `arange`, end to end."""
    shifts = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    return np.asarray(shifts + np.arange(len(shifts)))


def totals(groups: Array, values: Array, count: int = 0) -> Array:
    return np.bincount(groups, values, count).astype(np.int64)


def least(groups: Array, values: Array) -> Array:
    result = np.full(groups.max(initial=-1) + 1, values.max(initial=0))
    np.minimum.at(result, groups, values)
    return result
