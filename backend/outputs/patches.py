"""Patches, traced window by window.

A patch that lies inside one window is finished there. One that reaches a side is a piece, and the
stitcher joins the pieces. Their edges wait on disk until the patch stops growing.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
from affine import Affine
from rasterio.windows import Window

from ..arrays import Array, connected_components, group_minima, group_sums
from .polygons import dissolved, outline_lengths, to_wkb
from .sieve import Runs

# A patch whose outline has more pixel sides than this is written in parts, cut along a lattice of
# cells. As one feature it would take memory without bound, here and in QGIS.
LONGEST_OUTLINE = 2_000_000
CELL = 2048
_BATCH_EDGES = 50_000
_EDGE_BYTES = 12
_ONE_PERIOD = 1  # the dates of a pair: from the first to the second
_PIECE = np.dtype(
    [(name, np.int64) for name in ("pixels", "confidence_sum", "dates", "length", "edges")]
)


@dataclass(frozen=True)
class PatchRows:
    """Rows of a table. A patch has one, unless its outline is too long for that."""

    outlines: list[bytes]  # WKB, on the map
    pixels: Array
    confidence: Array  # the patch's mean, in per cent
    dates: Array  # between which it changed, as one number


@dataclass(frozen=True)
class Pieces:
    """The patches that reach a side of their window."""

    window: Window
    table: Array  # of _PIECE
    edges: Array  # a row for each: y, and x from and to, in the grid's pixels; piece by piece
    sides: list[Array]  # the piece at each pixel along the top, bottom, left and right, or -1


def trace(
    runs: Runs, confidence: Array, dates: Array | None, window: Window, transform: Affine
) -> tuple[PatchRows, Pieces]:
    """A window's whole patches, and its pieces. `runs` are split by `dates`, if any."""
    y = runs.row + window.row_off
    west = runs.start + window.col_off
    east = runs.stop + window.col_off
    above = [runs.region, y, west, east]
    below = [runs.region, y + 1, east, west]
    edges = dissolved(np.concatenate([above, below], 1, dtype=np.int32))

    table = np.zeros(len(runs.sizes), _PIECE)
    table["pixels"] = runs.sizes
    table["confidence_sum"] = runs.sums(confidence)
    table["dates"] = _ONE_PERIOD if dates is None else runs.classes(dates)
    table["length"] = outline_lengths(edges, np.bincount(runs.region))
    table["edges"] = np.bincount(edges[0])

    sides = runs.sides()
    is_piece = np.isin(np.arange(len(table)), np.concatenate(sides))
    is_piece_edge = is_piece[edges[0]]

    whole = table[~is_piece]
    outlines = to_wkb(edges.compress(~is_piece_edge, 1), transform)
    mean_confidence = whole["confidence_sum"] / whole["pixels"]
    rows = PatchRows(outlines, whole["pixels"], mean_confidence, whole["dates"])

    # The -1 at the end is what a side's own -1, for no region, looks up.
    piece_of_region = np.append(np.cumsum(is_piece) - 1, -1).astype(np.int32)
    piece_sides = [piece_of_region[side] for side in sides]
    return rows, Pieces(
        window, table[is_piece], edges[1:].compress(is_piece_edge, 1).T, piece_sides
    )


class Stitcher:
    """Takes windows from top to bottom and left to right, each within one cell of the lattice."""

    def __init__(self, spill: IO[bytes], transform: Affine) -> None:
        self._spill = spill
        self._transform = transform
        self._spilled_edges = 0
        # A piece's id is where its edges start in the spill file.
        self._ids = [np.zeros(0, np.int64)]
        self._tables = [np.zeros(0, _PIECE)]
        # A column for each: two ids, the pixel sides they share, and whether they are in one cell.
        self._joins = [np.zeros((4, 0), np.int64)]
        # The ids and dates along a window's side, by the place of the window that will face it.
        self._bottoms: dict[tuple[int, int], Array] = {}
        self._rights: dict[tuple[int, int], Array] = {}

    def add(self, pieces: Pieces) -> None:
        """Spills a window's pieces, and joins them to those above and to the left."""
        counts = pieces.table["edges"]
        ids = self._spilled_edges + np.cumsum(counts) - counts
        self._spill.seek(self._spilled_edges * _EDGE_BYTES)
        self._spill.write(pieces.edges.tobytes())
        self._spilled_edges += len(pieces.edges)
        self._ids.append(ids)
        self._tables.append(pieces.table)

        (y, next_y), (x, next_x) = pieces.window.toranges()
        ids_and_dates = np.stack([np.append(ids, -1), np.append(pieces.table["dates"], 0)])
        top, bottom, left, right = (ids_and_dates[:, side] for side in pieces.sides)
        self._join(self._bottoms.pop((y, x), None), top, in_one_cell=y % CELL > 0)
        self._join(self._rights.pop((y, x), None), left, in_one_cell=x % CELL > 0)
        self._bottoms[next_y, x] = bottom
        self._rights[y, next_x] = right

    def finish(self, next_row: int | None = None) -> Iterator[tuple[int, PatchRows]]:
        """Batches of the patches that end above the next row of windows, each with its count."""
        self._bottoms = {at: side for at, side in self._bottoms.items() if at[0] == next_row}
        self._rights = {}
        ids = np.concatenate(self._ids)
        table = np.concatenate(self._tables)
        joins = np.concatenate(self._joins, 1)
        pairs = np.searchsorted(ids, joins[:2])
        patch = connected_components(len(ids), *pairs)

        # A patch that touches the next row may still grow, so its pieces are kept.
        touches_next_row = np.isin(
            ids, np.concatenate([ids[:0], *(side[0] for side in self._bottoms.values())])
        )
        growing = np.isin(patch, patch[touches_next_row])
        self._ids = [ids[growing]]
        self._tables = [table[growing]]
        self._joins = [joins[:, growing[pairs[0]]]]
        if growing.all():
            return

        feature = _features(patch, table["length"], pairs, joins)
        confidence = group_sums(patch, table["confidence_sum"]) / group_sums(patch, table["pixels"])
        dates = group_minima(patch, table["dates"])
        starts_a_patch = np.diff(np.maximum.accumulate(patch), prepend=-1) > 0

        for batch in _batches(np.flatnonzero(~growing), feature, table["edges"]):
            _, firsts, row = np.unique(feature[batch], return_index=True, return_inverse=True)
            outlines = self._outlines(row, ids[batch], table["edges"][batch])
            pixels = group_sums(row, table["pixels"][batch])
            patch_of_row = patch[batch[firsts]]
            rows = PatchRows(outlines, pixels, confidence[patch_of_row], dates[patch_of_row])
            yield int(starts_a_patch[batch].sum()), rows

    def _join(self, side: Array | None, facing: Array, *, in_one_cell: bool) -> None:
        if side is None:
            return
        (ids, dates), (facing_ids, facing_dates) = side, facing
        touch = (ids >= 0) & (facing_ids >= 0) & (dates == facing_dates)
        pairs = np.stack([ids, facing_ids])[:, touch]
        starts = np.flatnonzero(np.diff(pairs, prepend=-1).any(0))  # of each run of one pair
        shared = np.diff(starts, append=pairs.shape[1])
        self._joins.append(np.vstack([pairs[:, starts], shared, np.full_like(shared, in_one_cell)]))

    def _outlines(self, rows: Array, ids: Array, counts: Array) -> list[bytes]:
        """The WKB of each row, given each piece's row, its id and its number of edges."""

        def read(start: int, count: int) -> bytes:
            self._spill.seek(start * _EDGE_BYTES)
            return self._spill.read(count * _EDGE_BYTES)

        edges = np.empty((4, counts.sum()), np.int32)
        edges[0] = np.repeat(rows, counts)
        spilled = map(read, ids.tolist(), counts.tolist())
        edges[1:] = np.frombuffer(b"".join(spilled), np.int32).reshape(-1, 3).T
        edges = dissolved(edges)  # frees the pieces' edges before the outlines are made
        return to_wkb(edges, self._transform)


def _features(patch: Array, piece_lengths: Array, pairs: Array, joins: Array) -> Array:
    """The feature of each piece: its whole patch, or for a very long one its part of one cell."""
    _, _, shared_sides, in_one_cell = joins
    patch_of_join = patch[pairs[0]]
    lengths = group_sums(patch, piece_lengths)
    lengths -= 2 * group_sums(patch_of_join, shared_sides, len(lengths))
    is_kept = (lengths[patch_of_join] <= LONGEST_OUTLINE) | (in_one_cell > 0)
    return connected_components(len(patch), *pairs[:, is_kept])


def _batches(pieces: Array, feature: Array, edge_counts: Array) -> list[Array]:
    """Groups of pieces with about `_BATCH_EDGES` edges, none of which splits a feature."""
    pieces = pieces[np.argsort(feature[pieces], kind="stable")]
    edges = group_sums(feature[pieces], edge_counts[pieces])
    batch_of_feature = (np.cumsum(edges) - edges) // _BATCH_EDGES
    batch = batch_of_feature[feature[pieces]]
    return np.split(pieces, np.flatnonzero(np.diff(batch)) + 1)
