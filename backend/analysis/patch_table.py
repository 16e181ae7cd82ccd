"""Polygons with attributes, which other polygons can cut. They are in a grid's pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from ..arrays import Array

_SLIVER = 1e-4  # of a pixel: what rounding leaves between two copies of one outline


@dataclass(frozen=True)
class Patches:
    outlines: Array
    columns: dict[str, Array]

    def __len__(self) -> int:
        return len(self.outlines)

    @property
    def pixels(self) -> float:
        return float(shapely.area(self.outlines).sum())

    @cached_property
    def index(self) -> shapely.STRtree:
        return shapely.STRtree(self.outlines)

    def take(self, rows: Array, outlines: Array | None = None) -> Patches:
        outlines = self.outlines[rows] if outlines is None else outlines
        return Patches(outlines, {name: values[rows] for name, values in self.columns.items()})

    def marked(self, **values: object) -> Patches:
        more = {name: np.full(len(self), value, object) for name, value in values.items()}
        return Patches(self.outlines, self.columns | more)

    def split(self, cutters: Array) -> tuple[Patches, Patches]:
        """What lies inside any of the polygons, and what lies outside them all."""
        return self.split_by_pairs(cutters, *self.index.query(cutters, "intersects"))

    def split_by_pairs(self, cutters: Array, by: Array, rows: Array) -> tuple[Patches, Patches]:
        """The same, where the nth of `rows` is cut only by the nth of `by`."""
        inside, outside = np.full(len(self), None, object), self.outlines.copy()
        shapely.prepare(cutters)
        covered = rows[shapely.covers(cutters[by], self.outlines[rows])]
        inside[covered], outside[covered] = self.outlines[covered], None
        partly = ~np.isin(rows, covered)
        order = np.argsort(rows[partly], kind="stable")
        cut, starts = np.unique(rows[partly][order], return_index=True)
        for row, group in zip(cut, np.split(by[partly][order], starts[1:]), strict=False):
            parts = shapely.intersection(self.outlines[row], cutters[group])
            inside[row] = _polygons(shapely.union_all(parts))
            if inside[row] is not None:
                outside[row] = _polygons(self.outlines[row].difference(inside[row]))
        return self._kept(inside), self._kept(outside)

    def _kept(self, outlines: Array) -> Patches:
        rows = np.flatnonzero(~shapely.is_missing(outlines))
        return self.take(rows, outlines[rows])


def joined(tables: Sequence[Patches]) -> Patches:
    columns = {
        name: np.concatenate([t.columns[name] for t in tables]) for name in tables[0].columns
    }
    return Patches(np.concatenate([table.outlines for table in tables]), columns)


def _polygons(geometry: shapely.Geometry) -> shapely.Geometry | None:
    """Without the lines, points and slivers that are left where two outlines touch."""
    parts = shapely.get_parts(shapely.get_parts(geometry))
    parts = parts[shapely.area(parts) > _SLIVER]
    return shapely.multipolygons(parts) if len(parts) else None
