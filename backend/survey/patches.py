"""Patches as polygons that follow the pixel edges, whole across the borders of windows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import rasterio.features
import shapely
from affine import Affine
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..regions import label


@dataclass(frozen=True)
class Patch:
    outline: shapely.Polygon  # in the grid's pixels
    pixels: int
    confidence_sum: float
    since: int  # the earliest date with which any of its pixels was compared


@dataclass(frozen=True)
class Pieces:
    """One window's patches, and for each pixel on its sides, 1 + the patch there, or 0."""

    window: Window
    patches: list[Patch]
    top: Array
    bottom: Array
    left: Array
    right: Array


def trace(mask: Array, confidence: Array, window: Window, since: Array | None = None) -> Pieces:
    regions, sizes = label(mask)
    count = len(sizes)
    patches = []
    if count > 1:
        sums = np.bincount(regions[mask], confidence[mask], count)
        earliest = np.full(count, 0 if since is None else UNKNOWN, np.uint8)
        if since is not None:
            np.minimum.at(earliest, regions[mask], since[mask])
        origin = Affine.translation(window.col_off, window.row_off)
        shapes = rasterio.features.shapes(regions, mask, connectivity=4, transform=origin)
        rings = {int(region): shape["coordinates"] for shape, region in shapes}
        for region in range(1, count):
            shell, *holes = (shapely.linearrings(ring) for ring in rings[region])
            outline = shapely.polygons(shell, holes or None)
            patches.append(Patch(outline, int(sizes[region]), sums[region], int(earliest[region])))
    sides = regions[0], regions[-1], regions[:, 0], regions[:, -1]
    return Pieces(window, patches, *(side.copy() for side in sides))


def stitch(windows: Iterable[Pieces]) -> Iterator[Patch]:
    """`windows` come row by row. Only patches that reach the latest row stay in memory."""
    joins = _Joins()
    above: dict[tuple[int, int], Array] = {}
    for _, row in groupby(windows, lambda pieces: pieces.window.row_off):
        below: dict[tuple[int, int], Array] = {}
        beside: dict[int, Array] = {}
        for pieces in row:
            sides = pieces.top, pieces.bottom, pieces.left, pieces.right
            ids = np.zeros(len(pieces.patches) + 1, np.int64)
            on_a_side = set(np.concatenate(sides).tolist())
            for region, patch in enumerate(pieces.patches, 1):
                if region in on_a_side:
                    ids[region] = joins.add(patch)
                else:
                    yield patch
            (top, bottom), (left, right) = pieces.window.toranges()
            joins.join(above.get((top, left)), ids[pieces.top])
            joins.join(beside.get(left), ids[pieces.left])
            below[bottom, left], beside = ids[pieces.bottom], {right: ids[pieces.right]}
        yield from joins.finish_all_but(np.concatenate(list(below.values())))
        above = below
    yield from joins.finish_all_but(np.zeros(0, np.int64))


class _Joins:
    """Pieces that may yet grow, in groups that touch."""

    def __init__(self) -> None:
        self._count = 0
        self._group_of: dict[int, int] = {}
        self._groups: dict[int, dict[int, Patch]] = {}

    def add(self, patch: Patch) -> int:
        self._count += 1
        self._group_of[self._count], self._groups[self._count] = self._count, {self._count: patch}
        return self._count

    def join(self, side: Array | None, facing: Array) -> None:
        if side is None:
            return
        touching = (side > 0) & (facing > 0)
        for pair in set(zip(side[touching].tolist(), facing[touching].tolist(), strict=True)):
            groups = (self._group_of[piece] for piece in pair)
            smaller, larger = sorted(groups, key=lambda group: len(self._groups[group]))
            if smaller != larger:
                moved = self._groups.pop(smaller)
                self._groups[larger].update(moved)
                self._group_of.update(dict.fromkeys(moved, larger))

    def finish_all_but(self, pieces: Array) -> Iterator[Patch]:
        growing = {self._group_of[piece] for piece in np.unique(pieces[pieces > 0]).tolist()}
        for group in [group for group in self._groups if group not in growing]:
            members = self._groups.pop(group)
            for piece in members:
                del self._group_of[piece]
            yield _merged(list(members.values()))


def _merged(pieces: Sequence[Patch]) -> Patch:
    if len(pieces) == 1:
        return pieces[0]
    # A piece's holes lie clear of its window's sides, so only the shells need the slow union.
    rings = [shapely.get_rings(piece.outline) for piece in pieces]
    shell, *holes = shapely.get_rings(shapely.union_all(shapely.polygons([r[0] for r in rings])))
    holes += [hole for piece in rings for hole in piece[1:]]
    return Patch(
        shapely.polygons(shell, holes or None),
        sum(piece.pixels for piece in pieces),
        sum(piece.confidence_sum for piece in pieces),
        min(piece.since for piece in pieces),
    )
