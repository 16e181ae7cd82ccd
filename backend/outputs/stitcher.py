"""Joins pieces into whole patches. Their edges wait on disk until the patch stops growing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO

import numpy as np
from affine import Affine

from ..arrays import Array, components
from .polygons import PIECE, Patches, Pieces, dissolved, to_wkb
from .runs import least, totals

# A patch whose outline has more pixel sides than this is written in parts, cut along a lattice of
# cells. As one feature it would take memory without bound, here and in QGIS.
LONGEST_OUTLINE = 2_000_000
CELL = 2048
_BATCH_EDGES = 50_000
_EDGE_BYTES = 12


class Stitcher:
    """Takes windows from top to bottom and left to right, each within one cell of the lattice."""

    def __init__(self, spill: IO[bytes], transform: Affine) -> None:
        self._spill, self._transform, self._spilled = spill, transform, 0
        # A piece goes by the number of edges that were spilled before its own.
        self._ids, self._tables = [np.zeros(0, np.int64)], [np.zeros(0, PIECE)]
        # Two pieces, how many pixel sides they share, and whether they are in one cell.
        self._joins = [np.zeros((4, 0), np.int64)]
        self._bottoms: dict[tuple[int, int], Array] = {}
        self._rights: dict[tuple[int, int], Array] = {}

    def add(self, pieces: Pieces) -> None:
        counts = pieces.table["edges"]
        ids = self._spilled + np.cumsum(counts) - counts
        self._spill.seek(self._spilled * _EDGE_BYTES)
        self._spill.write(pieces.edges.tobytes())
        self._spilled += len(pieces.edges)
        self._ids.append(ids)
        self._tables.append(pieces.table)

        (y, next_y), (x, next_x) = pieces.window.toranges()
        top, bottom, left, right = (np.append(ids, -1)[side] for side in pieces.sides)
        self._join(self._bottoms.pop((y, x), None), top, y % CELL > 0)
        self._join(self._rights.pop((y, x), None), left, x % CELL > 0)
        self._bottoms[next_y, x], self._rights[y, next_x] = bottom, right

    def finish(self, next_row: int | None = None) -> Iterator[tuple[int, Patches]]:
        """Batches of the patches that end above the next row of windows, each with its count."""
        self._bottoms = {at: side for at, side in self._bottoms.items() if at[0] == next_row}
        self._rights = {}
        ids, table = np.concatenate(self._ids), np.concatenate(self._tables)
        joins = np.concatenate(self._joins, 1)
        pairs = np.searchsorted(ids, joins[:2])
        patch = components(len(ids), *pairs)
        at_the_front = np.isin(ids, np.concatenate([ids[:0], *self._bottoms.values()]))
        growing = np.isin(patch, patch[at_the_front])
        self._ids, self._tables = [ids[growing]], [table[growing]]
        self._joins = [joins[:, growing[pairs[0]]]]
        if growing.all():
            return

        lengths = totals(patch, table["length"])
        lengths -= 2 * totals(patch[pairs[0]], joins[2], len(lengths))
        uncut = (lengths[patch[pairs[0]]] <= LONGEST_OUTLINE) | (joins[3] > 0)
        feature = components(len(ids), *pairs[:, uncut])
        confidence = totals(patch, table["confidence_sum"]) / totals(patch, table["pixels"])
        since = least(patch, table["since"])
        is_first = np.diff(np.maximum.accumulate(patch), prepend=-1) > 0

        done = np.flatnonzero(~growing)
        done = done[np.argsort(feature[done], kind="stable")]
        edges = totals(feature[done], table["edges"][done])
        batch_of = ((np.cumsum(edges) - edges) // _BATCH_EDGES)[feature[done]]
        for batch in np.split(done, np.flatnonzero(np.diff(batch_of)) + 1):
            _, firsts, row = np.unique(feature[batch], return_index=True, return_inverse=True)
            outlines = self._outlines(row, ids[batch], table["edges"][batch])
            pixels, own = totals(row, table["pixels"][batch]), patch[batch[firsts]]
            yield int(is_first[batch].sum()), Patches(outlines, pixels, confidence[own], since[own])

    def _join(self, side: Array | None, facing: Array, in_one_cell: bool) -> None:
        if side is None:
            return
        pairs = np.stack([side, facing])[:, (side >= 0) & (facing >= 0)]
        starts = np.flatnonzero(np.diff(pairs, prepend=-1).any(0))
        shared = np.diff(starts, append=pairs.shape[1])
        self._joins.append(np.vstack([pairs[:, starts], shared, np.full_like(shared, in_one_cell)]))

    def _outlines(self, rows: Array, ids: Array, counts: Array) -> list[bytes]:
        def read(start: int, count: int) -> bytes:
            self._spill.seek(start * _EDGE_BYTES)
            return self._spill.read(count * _EDGE_BYTES)

        edges = np.empty((4, counts.sum()), np.int32)
        edges[0] = np.repeat(rows, counts)
        spilled = map(read, ids.tolist(), counts.tolist())
        edges[1:] = np.frombuffer(b"".join(spilled), np.int32).reshape(-1, 3).T
        edges = dissolved(edges)
        return to_wkb(edges, self._transform)
