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
class FeatureTable:
    """A row for each outline. It holds patches, verdicts and stands alike."""

    outlines: Array
    columns: dict[str, Array]

    def __len__(self) -> int:
        return len(self.outlines)

    @property
    def pixels(self) -> float:
        """The area of all its rows."""
        return float(shapely.area(self.outlines).sum())

    @cached_property
    def index(self) -> shapely.STRtree:
        return shapely.STRtree(self.outlines)

    def take(self, rows: Array) -> FeatureTable:
        """`rows` are numbers, or a flag for each row."""
        columns = {name: values[rows] for name, values in self.columns.items()}
        return FeatureTable(self.outlines[rows], columns)

    def where(self, column: str, value: str) -> FeatureTable:
        return self.take(self.columns[column] == value)

    def largest_first(self) -> Array:
        """The numbers of its rows, in order of area."""
        return np.argsort(-shapely.area(self.outlines), kind="stable")

    def with_constants(self, **values: object) -> FeatureTable:
        """With more columns, each of which has one value throughout."""
        added = {name: np.full(len(self), value, object) for name, value in values.items()}
        return FeatureTable(self.outlines, self.columns | added)

    def clip(self, polygon: shapely.Geometry) -> FeatureTable:
        inside, _ = self.split(np.array([polygon]))
        return inside

    def split(self, cutters: Array) -> tuple[FeatureTable, FeatureTable]:
        """What lies inside any of the polygons, and what lies outside them all."""
        cutter_rows, rows = self.index.query(cutters, "intersects")
        return self.split_by_pairs(cutters, cutter_rows, rows)

    def split_by_pairs(
        self, cutters: Array, cutter_rows: Array, rows: Array
    ) -> tuple[FeatureTable, FeatureTable]:
        """Like `split`, but the nth of `rows` is cut only by the nth of `cutter_rows`."""
        inside = np.full(len(self), None, object)
        outside = self.outlines.copy()

        # Most rows lie wholly inside a cutter, and need no overlay.
        shapely.prepare(cutters)
        covered = rows[shapely.covers(cutters[cutter_rows], self.outlines[rows])]
        inside[covered] = self.outlines[covered]
        outside[covered] = None

        pairs = np.flatnonzero(~np.isin(rows, covered))
        pairs = pairs[np.argsort(rows[pairs], kind="stable")]
        crossed, starts = np.unique(rows[pairs], return_index=True)
        groups = np.split(cutter_rows[pairs], starts[1:])
        for row, group in zip(crossed, groups, strict=False):
            inside[row], outside[row] = cut(self.outlines[row], cutters[group])
        return self._with_outlines(inside), self._with_outlines(outside)

    def _with_outlines(self, outlines: Array) -> FeatureTable:
        """A row whose new outline is None is left out."""
        return FeatureTable(outlines, self.columns).take(~shapely.is_missing(outlines))


def concatenate(tables: Sequence[FeatureTable]) -> FeatureTable:
    """The rows of all the tables, with the columns of the first."""
    outlines = np.concatenate([table.outlines for table in tables])
    columns = {
        name: np.concatenate([table.columns[name] for table in tables])
        for name in tables[0].columns
    }
    return FeatureTable(outlines, columns)


def cut(
    outline: shapely.Geometry, cutters: Array | Sequence[shapely.Geometry]
) -> tuple[shapely.Geometry | None, shapely.Geometry | None]:
    """The part inside any of the cutters, and the rest. A part with no area is None."""
    inside = _polygons(shapely.union_all(shapely.intersection(outline, cutters)))
    if inside is None:
        return None, outline
    return inside, _polygons(outline.difference(inside))


def _polygons(geometry: shapely.Geometry) -> shapely.Geometry | None:
    """Without the lines, points and slivers that are left where two outlines touch."""
    parts = shapely.get_parts(shapely.get_parts(geometry))  # a collection may hold multipolygons
    parts = parts[shapely.area(parts) > _SLIVER]
    return shapely.multipolygons(parts) if len(parts) else None
