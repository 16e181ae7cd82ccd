"""Vector shapes in a grid's pixels, and the part of the grid that the user wants mapped."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from rasterio.crs import CRS
from rasterio.windows import Window

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..io.datasets import GDAL_ERRORS, file_name
from ..io.vectors import Shapes, read_shapes
from .frames import reproject
from .grid import Grid
from .windows import around, box, burn, overlap

_SEGMENTS = 64  # into which an outline is cut before it is reprojected


@dataclass(frozen=True)
class Area:
    """The area of interest."""

    window: Window
    parts: shapely.STRtree | None = None  # polygons in the grid's pixels; None is all of the window

    def touches(self, window: Window) -> bool:
        if self.parts is None:
            return True
        return bool(len(self.parts.query(box(window), "intersects")))

    def mask(self, window: Window) -> Array:
        """The pixels of `window` whose centres lie in the area."""
        if self.parts is None:
            return np.ones((window.height, window.width), bool)
        nearby = self.parts.query(box(window))
        return burn(self.parts.geometries[nearby], window)


def read_area(path: str | None, grid: Grid, imagery_crs: CRS | None) -> Area:
    """The polygons of a file as an area. With no file, the whole grid."""
    if path is None:
        return Area(grid.window)
    polygons = read_polygons(path, grid, imagery_crs)
    window = overlap(around(*shapely.total_bounds(polygons)), grid.window)
    if window is None:
        raise CoppiceError("area_off_image", name=file_name(path))
    return Area(window, shapely.STRtree(polygons))


def read_polygons(path: str, grid: Grid, imagery_crs: CRS | None) -> Array:
    """The polygons of a file that meet the grid, in its pixels."""
    shapes = read_shapes(path)
    is_polygon = shapely.area(shapes.geometries) > 0
    if not is_polygon.any():
        raise CoppiceError("area_has_no_polygons", name=file_name(path))
    polygons = in_pixels(shapes, grid, imagery_crs)[is_polygon]
    on_grid = shapely.intersects(polygons, box(grid.window))
    if not on_grid.any():
        raise CoppiceError("area_off_image", name=file_name(path))
    return np.asarray(polygons[on_grid])


def in_pixels(shapes: Shapes, grid: Grid, imagery_crs: CRS | None) -> Array:
    """The geometries in the grid's pixels. If projection fails, all come out empty.

    Shapes with no CRS are taken to be in the imagery's.
    """
    crs = (shapes.crs or imagery_crs) if grid.crs else None

    def to_pixels(points: Array) -> Array:
        on_map = reproject(points, crs, grid.crs)
        return np.column_stack(~grid.transform @ on_map.T)

    geometries = shapes.geometries
    if crs != grid.crs:  # a side that is straight in one system bends in another
        geometries = shapely.segmentize(geometries, shapely.length(geometries) / _SEGMENTS + 1e-9)
    try:
        return np.asarray(shapely.transform(geometries, to_pixels))
    except GDAL_ERRORS:
        return np.full(len(geometries), shapely.Polygon())
