"""Polygons that follow the pixel edges, made many at a time from their horizontal edges.

An array of edges has a column for each, of four numbers: its polygon, its row, and the x at which
it starts and ends. An edge runs east above its polygon and west below it. The vertical edges are
implied.
"""

# Why not `rasterio.features.shapes`: with it, a whole run on a 3,072 px Sentinel-2 pair with 30,000
# patches took 12.3 s of CPU against 10.0, before any patch's confidence or dates. On orthophotos
# the two are level. It also traces a mask whole, so its memory grows with the raster.

from __future__ import annotations

from itertools import pairwise

import numpy as np
from affine import Affine

from ..arrays import Array

# WKB is put together in 32-bit words, so its one byte for the order has three of padding before it.
_LITTLE_ENDIAN = 1 << 24
_PADDING_BYTES = 3
_POLYGON = 3


def dissolved(edges: Array) -> Array:
    """The edges of each polygon's union, in order. Its shapes may touch but not overlap."""
    if not edges.size:
        return edges
    polygon = edges[0].astype(np.int64)
    y, x = edges[1], edges[2:]
    top, left = y.min(), x.min()
    y_bits, x_bits = _bits(y), _bits(x)

    # Each end of an edge is packed into one integer, as (polygon, y, x, is a start), to sort fast.
    corners = (((polygon << y_bits | y - top) << x_bits) | x - left) << 1
    corners[0] |= 1
    corners = corners.ravel()
    corners.sort()

    # A start counts 1 and an end -1, so where one edge starts and another ends, they cancel.
    running_total = np.cumsum((corners & 1).astype(np.int8) * 2 - 1, dtype=np.int8)
    corners >>= 1
    last_at_place = np.flatnonzero(np.append(corners[1:] != corners[:-1], True))
    net = np.diff(running_total[last_at_place], prepend=np.int8(0))
    corners = corners[last_at_place]
    starts = np.repeat(corners, np.maximum(net, 0))
    ends = np.repeat(corners, np.maximum(-net, 0))

    y_mask, x_mask = (1 << y_bits) - 1, (1 << x_bits) - 1
    result = np.empty((4, len(starts)), np.int32)
    result[0] = starts >> (x_bits + y_bits)
    result[1] = ((starts >> x_bits) & y_mask) + top
    result[2] = (starts & x_mask) + left
    result[3] = (ends & x_mask) + left
    return result


def outline_lengths(edges: Array, runs: Array) -> Array:
    """In pixel sides, given how many runs each polygon has. A run has two vertical sides."""
    horizontal = np.bincount(edges[0], abs(edges[3] - edges[2])).astype(np.int64)
    return np.asarray(horizontal + 2 * runs)


def to_wkb(edges: Array, transform: Affine) -> list[bytes]:
    """`edges` are dissolved, and each polygon is one region whose pixels join along their sides."""
    if not edges.size:
        return []
    polygon, y, x_start, x_end = edges
    heads, edge_counts, slots = _rings(_next_edges(edges))
    point_counts = 2 * edge_counts + 1
    ring_stops = np.cumsum(point_counts)
    ring_starts = ring_stops - point_counts

    # Rings are walked backwards, so that shells run anticlockwise on the map.
    points = np.empty((ring_stops[-1], 2), "<f8")
    map_x, map_y = points.T
    map_x[slots], map_y[slots] = transform @ (x_end, y)
    map_x[slots + 1], map_y[slots + 1] = transform @ (x_start, y)
    map_x[ring_stops - 1], map_y[ring_stops - 1] = transform @ (x_end[heads], y[heads])

    # A polygon's first edge is its topmost, so its first ring is its shell.
    shells = np.flatnonzero(np.diff(polygon[heads], prepend=-1))
    # A shell's header is (byte order, type, rings, points). A hole's is only the last of those.
    headers = np.zeros((len(heads), 4), "<u4")
    headers[:, :2] = _LITTLE_ENDIAN, _POLYGON
    headers[shells, 2] = np.diff(shells, append=len(heads))
    headers[:, 3] = point_counts
    is_written = np.zeros(headers.shape, bool)
    is_written[shells] = True
    is_written[:, 3] = True

    header_places = np.repeat(4 * ring_starts, is_written.sum(1))  # a point is four words
    words = np.insert(points.view("<u4").ravel(), header_places, headers[is_written])
    del points, map_x, map_y
    # Before a polygon lie the points, a word for each ring, and three more for each polygon.
    first_words = 4 * ring_starts[shells] + shells + 3 * np.arange(len(shells))
    bounds = 4 * np.append(first_words, len(words))
    data = words.data.cast("B")
    return [
        data[start + _PADDING_BYTES : stop].tobytes() for start, stop in pairwise(bounds.tolist())
    ]


def _next_edges(edges: Array) -> Array:
    """The next edge around each one's ring. Down a column, ends and starts pair off in turn."""
    polygon = edges[0].astype(np.int64)
    y = edges[1]
    y_bits, x_bits = _bits(y), _bits(edges[2:])
    left = edges[2:].min()

    def by_column(x: Array, *, swap_ties: bool) -> Array:
        # Where a polygon touches itself at a corner, each ring keeps to its own side of the
        # ground outside. Rings then touch one another, which is valid, and never themselves.
        places = (polygon << x_bits | x - left) << y_bits | y - y.min()
        is_second = np.append(False, places[1:] == places[:-1])
        return np.argsort(places << 1 | is_second ^ swap_ties)

    following = np.empty(len(y), np.intp)
    following[by_column(edges[3], swap_ties=False)] = by_column(edges[2], swap_ties=True)
    return following


def _rings(following: Array) -> tuple[Array, Array, Array]:
    """Each ring's first edge and its number of edges, and where each edge's points go."""
    # Pointer jumping: each round looks twice as far along the ring for its lowest edge. `best`
    # holds the lowest found in its upper 32 bits, and the steps to it in the lower.
    best = np.arange(len(following), dtype=np.int64) << 32
    stride = 1
    while ((ahead := best[following] + stride) < best).any():
        np.minimum(best, ahead, out=best)
        following = following[following]
        stride *= 2
    head, steps = best >> 32, best & 0xFFFFFFFF

    is_head = steps == 0
    ring = (np.cumsum(is_head) - 1)[head]
    edge_counts = np.bincount(ring)
    edges_before = np.cumsum(edge_counts) - edge_counts
    # An edge has two points, and each earlier ring has one more to close it.
    slots = 2 * (edges_before[ring] + steps) + ring
    return np.flatnonzero(is_head), edge_counts, slots


def _bits(values: Array) -> int:
    """How many it takes to hold the values, less their minimum."""
    return int(np.ptp(values)).bit_length()
