"""A window's patches: polygons for those that are whole, and pieces for those that may go on."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from affine import Affine
from rasterio.windows import Window

from ..arrays import Array
from .runs import Runs

# MERGED Polygons that follow the pixel edges, made many at a time from their horizontal
# MERGED
# MERGED An array of edges has a column for each: its polygon, its row, and the x at whic
# MERGED ends. It runs east above the polygon and west below it. The vertical edges are i

_LITTLE_ENDIAN, _POLYGON = 1 << 24, 3  # in WKB, with three bytes of padding before the first


def dissolved(edges: Array) -> Array:
    """The edges of each polygon's union, in order. Its shapes may touch but not overlap."""
    if not edges.size:
        return edges
    polygon, y, x = edges[0].astype(np.int64), edges[1], edges[2:]
    top, left = y.min(), x.min()
    y_bits, x_bits = _bits(y), _bits(x)
    corners = (((polygon << y_bits | y - top) << x_bits) | x - left) << 1
    corners[0] |= 1
    corners = corners.ravel()
    corners.sort()
    # Where one edge starts and another ends, they cancel.
    level = np.cumsum((corners & 1).astype(np.int8) * 2 - 1, dtype=np.int8)
    corners >>= 1
    last = np.flatnonzero(np.append(corners[1:] != corners[:-1], True))
    net, corners = np.diff(level[last], prepend=np.int8(0)), corners[last]
    starts, ends = (np.repeat(corners, np.maximum(count, 0)) for count in (net, -net))
    y_mask, x_mask = (1 << y_bits) - 1, (1 << x_bits) - 1
    result = np.empty((4, len(starts)), np.int32)
    result[0], result[1] = starts >> x_bits + y_bits, (starts >> x_bits & y_mask) + top
    result[2], result[3] = (starts & x_mask) + left, (ends & x_mask) + left
    return result


def outline_lengths(edges: Array, runs: Array) -> Array:
    """In pixel sides, given how many runs each polygon has."""
    return np.asarray(np.bincount(edges[0], abs(edges[3] - edges[2])).astype(np.int64) + 2 * runs)


def to_wkb(edges: Array, transform: Affine) -> list[bytes]:
    """`edges` are dissolved, and each polygon is one region whose pixels join along their sides."""
    if not edges.size:
        return []
    heads, sizes, slots = _rings(_following(edges))
    lengths = 2 * sizes + 1
    stops = np.cumsum(lengths)
    points = np.empty((stops[-1], 2), "<f8")
    # Walked backwards, so that shells run anticlockwise on the map.
    for at, x, y in (
        (slots, edges[3], edges[1]),
        (slots + 1, edges[2], edges[1]),
        (stops - 1, edges[3, heads], edges[1, heads]),
    ):
        points[at, 0], points[at, 1] = transform @ (x, y)

    # A polygon's first edge is its topmost, so its first ring is its shell.
    shells = np.flatnonzero(np.diff(edges[0, heads], prepend=-1))
    headers, used = np.zeros((len(heads), 4), "<u4"), np.zeros((len(heads), 4), bool)
    headers[:, :2], headers[:, 3] = (_LITTLE_ENDIAN, _POLYGON), lengths
    headers[shells, 2] = np.diff(shells, append=len(heads))
    used[shells] = used[:, 3] = True
    places = np.repeat(4 * (stops - lengths), used.sum(1))
    words = np.insert(points.view("<u4").ravel(), places, headers[used])
    del points
    firsts = 4 * (stops - lengths)[shells] + shells + 3 * np.arange(len(shells))
    data, bounds = words.data.cast("B"), 4 * np.append(firsts, len(words))
    return [data[start + 3 : stop].tobytes() for start, stop in pairwise(bounds.tolist())]


def _following(edges: Array) -> Array:
    """The next edge around each one's ring. Down a column, ends and starts pair off in turn."""
    polygon, y = edges[0].astype(np.int64), edges[1]
    y_bits, x_bits, left = _bits(y), _bits(edges[2:]), edges[2:].min()

    def by_column(x: Array, swap_ties: bool) -> Array:
        # Where a polygon touches itself at a corner, each ring keeps to its own side of the
        # ground outside. Rings then touch one another, which is valid, and never themselves.
        places = (polygon << x_bits | x - left) << y_bits | y - y.min()
        is_second = np.append(False, places[1:] == places[:-1])
        return np.argsort(places << 1 | is_second ^ swap_ties)

    following = np.empty(len(y), np.intp)
    following[by_column(edges[3], False)] = by_column(edges[2], True)
    return following


def _rings(following: Array) -> tuple[Array, Array, Array]:
    """Each ring's first edge and its number of edges, and where each edge's points go."""
    # The lowest edge seen so far, above the steps to it. Each round looks twice as far ahead.
    best, reach = np.arange(len(following), dtype=np.int64) << 32, 1
    while ((ahead := best[following] + reach) < best).any():
        np.minimum(best, ahead, out=best)
        following, reach = following[following], 2 * reach
    head, steps = best >> 32, best & 0xFFFFFFFF
    heads = np.flatnonzero(steps == 0)
    ring = (np.cumsum(steps == 0) - 1)[head]
    sizes = np.bincount(ring)
    return heads, sizes, 2 * ((np.cumsum(sizes) - sizes)[ring] + steps) + ring


def _bits(values: Array) -> int:
    return int(np.ptp(values)).bit_length()


# MERGED A window's patches: polygons for those that are whole, and pieces for those that

PIECE = np.dtype(
    [(name, np.int64) for name in ("pixels", "confidence_sum", "since", "length", "edges")]
)


@dataclass(frozen=True)
class Patches:
    """Rows of a table. A patch has one, unless its outline is too long for that."""

    outlines: list[bytes]  # WKB, on the map
    pixels: Array
    confidence: Array  # the patch's mean, in per cent
    since: Array  # the earliest date with which any of the patch's pixels was compared


@dataclass(frozen=True)
class Pieces:
    """The patches that reach a side of their window."""

    window: Window
    table: Array  # of PIECE
    edges: Array  # a row for each: y, and x from and to, in the grid's pixels; piece by piece
    sides: list[Array]  # the piece at each pixel along the top, bottom, left and right, or -1


def trace(
    runs: Runs, confidence: Array, since: Array | None, window: Window, transform: Affine
) -> tuple[Patches, Pieces]:
    y = runs.row + window.row_off
    west, east = runs.start + window.col_off, runs.stop + window.col_off
    above_and_below = [runs.region, y, west, east], [runs.region, y + 1, east, west]
    edges = dissolved(np.concatenate(above_and_below, 1, dtype=np.int32))

    table = np.zeros(len(runs.sizes), PIECE)
    table["pixels"], table["confidence_sum"] = runs.sizes, runs.sums(confidence)
    table["since"] = 0 if since is None else runs.minima(since)
    table["length"] = outline_lengths(edges, np.bincount(runs.region))
    table["edges"] = np.bincount(edges[0])

    sides = runs.sides()
    is_open = np.isin(np.arange(len(table)), np.concatenate(sides))
    piece = np.append(np.cumsum(is_open) - 1, -1).astype(np.int32)
    whole, of_open = table[~is_open], is_open[edges[0]]
    return (
        Patches(
            to_wkb(edges.compress(~of_open, 1), transform),
            whole["pixels"],
            whole["confidence_sum"] / whole["pixels"],
            whole["since"],
        ),
        Pieces(window, table[is_open], edges[1:].compress(of_open, 1).T, [piece[s] for s in sides]),
    )
