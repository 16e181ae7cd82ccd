"""The part of the grid that the user wants mapped."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from rasterio.crs import CRS
from rasterio.windows import Window

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..io.datasets import file_name
from ..io.vectors import read_polygons
from .grid import Grid
from .windows import around, box, burn, overlap


@dataclass(frozen=True)
class Area:
    window: Window
    parts: shapely.STRtree | None = None  # polygons in the grid's pixels; None is all of the window

    def touches(self, window: Window) -> bool:
        return self.parts is None or bool(len(self.parts.query(box(window), "intersects")))

    def mask(self, window: Window) -> Array:
        if self.parts is None:
            return np.ones((window.height, window.width), bool)
        return burn(self.parts.geometries[self.parts.query(box(window))], window)


def read_area(path: str | None, grid: Grid, imagery_crs: CRS | None) -> Area:
    if path is None:
        return Area(grid.window)
    polygons = read_polygons(path, grid, imagery_crs)
    if window := overlap(around(*shapely.total_bounds(polygons)), grid.window):
        return Area(window, shapely.STRtree(polygons))
    raise CoppiceError("area_off_image", name=file_name(path))
