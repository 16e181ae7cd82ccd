"""The grid on which a map is scored, and how another raster is sampled onto it."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.warp import transform_bounds
from rasterio.windows import Window

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.events import Emit
from ...imagery.frames import WGS84, equal_area_at, placement, reproject
from ...imagery.grid import Grid
from ...imagery.labels import ClassRaster
from ...imagery.windows import around, grown, overlap, within
from ...inference.tiles import Tiling
from ...io.datasets import GDAL_ERRORS, file_name, opened
from ..estimation.strata import PixelAreas, global_crs, open_class_map

ReadWindow = Callable[[Window], Array]
PixelSize = tuple[float, float]  # across and down

_TILE_SIZE = 128  # of an oversampled read
_MAX_OVERSAMPLING = 9  # a sample is then within a ninth of a pixel of the centre


@dataclass(frozen=True)
class ScoringGrid:
    """The pixels that are compared: a raster reference's, or the map's own against shapes."""

    name: str  # of the raster whose pixels these are
    grid: Grid  # its pixel area is that at the middle of `window`, or 1 with no scale
    is_georeferenced: bool
    window: Window  # holds all that the two rasters share
    pixel_size: PixelSize  # metres, or 1 with no scale
    areas: PixelAreas | None  # None with no scale

    @classmethod
    def of(cls, base: str, prediction: str, emit: Emit) -> ScoringGrid:
        """The pixels of `base`. If it has no georeference, it takes the prediction's extent."""
        name = file_name(base)
        grid, base_has_place = _read_grid(base)
        other, other_has_place = _read_grid(prediction)
        window = grid.window
        if base_has_place and other_has_place:
            window = _shared_window(grid, other)
            grid = replace(grid, crs=grid.crs or other.crs)
        elif other_has_place:
            stretch = Affine.scale(other.width / grid.width, other.height / grid.height)
            grid = replace(grid, crs=other.crs, transform=other.transform @ stretch)
        if window is None:
            raise CoppiceError("nothing_to_score", prediction=file_name(prediction), reference=name)

        crs = global_crs(grid.crs)
        if crs:
            pixel_size = _measured_pixel_size(grid, crs, window)
        else:
            scale_sources = [base] if base_has_place else []
            if other_has_place or not base_has_place:
                scale_sources.append(prediction)
            pixel_size = _stated_pixel_size(grid, scale_sources, emit)
        if pixel_size is None:
            return cls(name, grid, base_has_place, window, (1, 1), None)
        grid = replace(grid, pixel_area=math.prod(pixel_size))
        areas = PixelAreas(name, crs, grid.transform, None if crs else grid.pixel_area)
        return cls(name, grid, base_has_place, window, pixel_size, areas)

    @property
    def has_scale(self) -> bool:
        return self.areas is not None

    def row_hectares(self, window: Window, scored: Array) -> Array:
        """The area of one pixel in each row of the window, or 0 with no scale."""
        if self.areas is None:
            return np.zeros(len(scored))
        return self.areas.row_hectares(window, scored)

    def mask(self, path: str) -> ClassRaster:
        """A raster, to be read on this grid."""
        return ClassRaster.onto(path, self.grid, placed=self.is_georeferenced, name=self.name)

    def at_centres(self, path: str, reader_of: Callable[[ClassRaster], ReadWindow]) -> ReadWindow:
        """Reads a raster's value at the centre of each pixel. Outside `window` it may give NaN.

        A finer raster is decimated as it is read, which can move a sample by half a pixel. So it
        is read onto a grid that is about as fine as itself, and the middle pixels are kept.
        """
        mask = self.mask(path)
        factor = _oversampling(mask, self.window)
        if factor == 1:
            return reader_of(mask)
        grid = mask.grid
        fine_grid = replace(grid, transform=grid.transform @ Affine.scale(1 / factor))
        read_fine = reader_of(replace(mask, grid=fine_grid))
        middles = slice(factor // 2, None, factor)

        def read(window: Window) -> Array:
            values = np.full((window.height, window.width), np.nan, np.float32)
            for tile in Tiling(grid.window, _TILE_SIZE, 0).tiles(window):
                if not overlap(tile, self.window):
                    continue
                fine_tile = Window(*(factor * number for number in tile.flatten()))
                samples = read_fine(fine_tile)[middles, middles]
                part = overlap(tile, window)
                values[within(part, window)] = samples[within(part, tile)]
            return values

        return read


def _read_grid(path: str) -> tuple[Grid, bool]:
    """A raster's grid, and whether it is georeferenced."""
    with opened(path) as dataset:
        grid = Grid(dataset.crs, placement(dataset), dataset.width, dataset.height, pixel_area=1)
        return grid, not dataset.transform.is_identity


def _shared_window(grid: Grid, other: Grid) -> Window | None:
    """The part of `grid` that `other` may cover, or all of it where that cannot be told."""
    if not grid.crs or not other.crs or grid.crs == other.crs:
        return _window_of(grid, _bounds(other))
    # Intersect in degrees, since one raster may reach beyond where the other's CRS is valid.
    with suppress(*GDAL_ERRORS):
        ours = _bounds_in_degrees(grid)
        theirs = _bounds_in_degrees(other)
        longitudes = slice(0, None, 2)
        turns = np.round((ours[longitudes].mean() - theirs[longitudes].mean()) / 360)
        theirs[longitudes] += 360 * turns
        south_west = np.maximum(ours[:2], theirs[:2])
        north_east = np.minimum(ours[2:], theirs[2:])
        if (south_west > north_east).any():
            return None
        bounds = np.array(
            transform_bounds(WGS84, grid.crs, *south_west, *north_east, densify_pts=100)
        )
        if np.isfinite(bounds).all() and bounds[0] < bounds[2]:
            return _window_of(grid, bounds, margin=2) or grid.window
    return grid.window


def _bounds(grid: Grid) -> Array:
    return _transformed_bounds(grid.transform, np.array([0, 0, grid.width, grid.height]))


def _bounds_in_degrees(grid: Grid) -> Array:
    bounds = np.array(transform_bounds(grid.crs, WGS84, *_bounds(grid), densify_pts=100))
    if not np.isfinite(bounds).all():
        return np.array([-180.0, -90, 180, 90])
    if bounds[2] < bounds[0]:  # it crosses the antimeridian
        bounds[2] += 360
    return bounds


def _window_of(grid: Grid, bounds: Array, margin: int = 0) -> Window | None:
    window = around(*_transformed_bounds(~grid.transform, bounds))
    return overlap(grown(window, margin), grid.window)


def _transformed_bounds(transform: Affine, bounds: Array) -> Array:
    left, bottom, right, top = bounds
    corners = np.array([[left, left, right, right], [bottom, top, bottom, top]])
    x, y = transform @ corners
    return np.array([x.min(), y.min(), x.max(), y.max()])


def _measured_pixel_size(grid: Grid, crs: CRS, window: Window) -> PixelSize | None:
    """On the ground, at the middle of the window."""
    points = _middle_pixel(grid, window)
    try:
        in_metres = reproject(points, crs, equal_area_at(crs, *points[0]))
    except (ValueError, *GDAL_ERRORS):  # its coordinates do not fit its CRS
        return None
    measured = _side_lengths(in_metres)
    nominal = _nominal_pixel_size(grid)
    # Prefer the nominal size, so that 10 m reaches the next 10 m pixel anywhere in a UTM zone.
    across, down = nominal if np.allclose(measured, nominal, rtol=0.005) else measured
    return float(across), float(down)


def _stated_pixel_size(grid: Grid, paths: list[str], emit: Emit) -> PixelSize | None:
    """With no CRS, a result's summary gives the scale, or else a world file does."""
    for path in paths:
        with suppress(CoppiceError), open_class_map(path, emit) as class_map:
            pixel_area = class_map.pixel_area or 0
            metres_per_unit = math.sqrt(pixel_area / abs(class_map.transform.determinant))
            across, down = _nominal_pixel_size(grid) * metres_per_unit
            return float(across), float(down)
    return None


def _nominal_pixel_size(grid: Grid) -> Array:
    """In the units of the grid's CRS."""
    transform = grid.transform
    return np.asarray(np.hypot([transform.a, transform.b], [transform.d, transform.e]))


def _oversampling(mask: ClassRaster, window: Window) -> int:
    """About how many of the raster's pixels span one of the grid's. Odd, so one is central."""
    with opened(mask.path) as dataset, suppress(*GDAL_ERRORS):
        points = reproject(_middle_pixel(mask.grid, window), mask.grid.crs, mask.crs)
        in_pixels = np.column_stack(~placement(dataset) @ points.T)
        ratio = min(_side_lengths(in_pixels).min(), _MAX_OVERSAMPLING)
        if ratio > 1:
            factor: int = math.ceil(ratio - 0.05)
            return factor if factor % 2 else factor + 1
    return 1


def _middle_pixel(grid: Grid, window: Window) -> Array:
    """Three points: the middle of the window, one pixel across from it, and one pixel down."""
    row, column = np.mean(window.toranges(), axis=1)
    pixels = np.array([[column, row], [column + 1, row], [column, row + 1]])
    return np.column_stack(grid.transform @ pixels.T)


def _side_lengths(points: Array) -> Array:
    """Across and down, from the three points of `_middle_pixel`."""
    dx, dy = (points[1:] - points[0]).T
    return np.asarray(np.hypot(dx, dy))
