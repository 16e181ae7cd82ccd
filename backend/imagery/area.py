"""The part of the grid that the user wants mapped."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyogrio
import rasterio.features
import shapely
from affine import Affine
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS
from rasterio.windows import Window

from ..arrays import Array
from ..errors import CoppiceError
from .datasets import GDAL_ERRORS, file_name
from .frames import reproject
from .grid import Grid
from .windows import around, overlap


@dataclass(frozen=True)
class Area:
    window: Window
    parts: shapely.STRtree | None = None  # polygons in the grid's pixels; None is all of the window

    def touches(self, window: Window) -> bool:
        return self.parts is None or bool(len(self.parts.query(_box(window), "intersects")))

    def mask(self, window: Window) -> Array:
        """A pixel is inside where its centre is."""
        shape = window.height, window.width
        if self.parts is None:
            return np.ones(shape, bool)
        near = self.parts.geometries[self.parts.query(_box(window))]
        if not len(near):
            return np.zeros(shape, bool)
        origin = Affine.translation(window.col_off, window.row_off)
        return np.asarray(
            rasterio.features.rasterize(near, shape, transform=origin, dtype="uint8") > 0
        )


def read_area(path: str | None, grid: Grid) -> Area:
    if path is None:
        return Area(grid.window)
    name = file_name(path)
    try:
        layers = [layer for layer, geometry in pyogrio.list_layers(path) if geometry]
        if len(layers) > 1:
            raise CoppiceError("area_has_layers", name=name, layers=", ".join(layers))
        meta, _, wkb, _ = pyogrio.raw.read(
            path, layer=(layers or [None])[0], columns=[], force_2d=True
        )
    except (DataSourceError, DataLayerError) as error:
        raise CoppiceError("unreadable", name=name, detail=str(error)) from error
    shapes = shapely.from_wkb([] if wkb is None else wkb, on_invalid="fix")
    shapes = shapely.make_valid(shapes, method="structure", keep_collapsed=False)
    polygons = shapely.get_parts(shapely.get_parts(shapes))
    polygons = polygons[shapely.area(polygons) > 0]
    if not len(polygons):
        raise CoppiceError("area_has_no_polygons", name=name)

    crs = CRS.from_user_input(meta["crs"]) if meta["crs"] and grid.crs else None
    if crs and crs != grid.crs:
        # A side that is straight in one system bends in another.
        polygons = shapely.segmentize(polygons, shapely.length(polygons) / 128)
    try:
        polygons = shapely.transform(
            polygons,
            lambda points: np.column_stack(~grid.transform @ reproject(points, crs, grid.crs).T),
        )
    except GDAL_ERRORS as error:
        raise CoppiceError("area_off_image", name=name) from error
    polygons = polygons[shapely.intersects(polygons, _box(grid.window))]
    window = (
        overlap(around(*shapely.total_bounds(polygons)), grid.window) if len(polygons) else None
    )
    if window is None:
        raise CoppiceError("area_off_image", name=name)
    return Area(window, shapely.STRtree(polygons))


def _box(window: Window) -> shapely.Polygon:
    (top, bottom), (left, right) = window.toranges()
    return shapely.box(left, top, right, bottom)
