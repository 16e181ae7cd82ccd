"""A map and its reference, each read as 1, 0 and unknown on the same pixels."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely
from affine import Affine
from rasterio.crs import CRS
from rasterio.warp import transform_bounds
from rasterio.windows import Window

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Notice
from ...contract.jobs import (
    COMPLETE,
    OTHER,
    REFERENCE_FIELD,
    UNCHECKED,
    VEGETATION,
    EvaluateJob,
    Labels,
)
from ...contract.messages import Message
from ...imagery.area import Area, read_area
from ...imagery.frames import WGS84, equal_area_at, placement, reproject
from ...imagery.grid import Grid
from ...imagery.labels import (
    CLEARING_FIELDS,
    Classes,
    LabelReader,
    Mask,
    holds_shapes,
    shape_reader,
    stated_kinds,
)
from ...imagery.windows import around, grown, overlap, within
from ...inference.tiles import Tiling
from ...io.datasets import GDAL_ERRORS, file_name, opened
from ...io.vectors import read_shapes
from ..estimation.strata import ClassMap, open_class_map

# MERGED A raster's value at the centre of each of a grid's pixels.
# MERGED
# MERGED A finer raster is thinned as it is read, which can move a sample by half a pixel
# MERGED is read onto a grid that is about as fine as itself, whose middle pixels are kep

Read = Callable[[Window], Array]
_TILE, _MOST_SPLITS = 128, 9  # past which a sample is within a ninth of a pixel of the centre


def at_centres(mask: Mask, extent: Window, reader_of: Callable[[Mask], Read]) -> Read:
    """Outside `extent` it may give unknown."""
    splits = _splits(mask, extent)
    if splits == 1:
        return reader_of(mask)
    grid, middles = mask.grid, slice(splits // 2, None, splits)
    finer = replace(grid, transform=grid.transform @ Affine.scale(1 / splits))
    read_finely = reader_of(replace(mask, grid=finer))

    def read(window: Window) -> Array:
        values = np.full((window.height, window.width), np.nan, np.float32)
        for tile in Tiling(grid.window, _TILE, 0).tiles(window):
            if overlap(tile, extent):
                fine = read_finely(Window(*(splits * number for number in tile.flatten())))
                part = overlap(tile, window)
                values[within(part, window)] = fine[middles, middles][within(part, tile)]
        return values

    return read


def _splits(mask: Mask, extent: Window) -> int:
    """Odd, so that one of them holds the centre."""
    with opened(mask.path) as dataset, suppress(*GDAL_ERRORS):
        points = reproject(pixel_corner(mask.grid, extent), mask.grid.crs, mask.crs)
        pixels = np.column_stack(~placement(dataset) @ points.T)
        ratio = min(np.hypot(*(pixels[1:] - pixels[0]).T).min(), _MOST_SPLITS)
        return math.ceil(ratio - 0.05) | 1 if ratio > 1 else 1
    return 1


def pixel_corner(grid: Grid, window: Window) -> Array:
    """The middle of the window, and the points a pixel across and a pixel down from it."""
    pixels = np.mean(window.toranges(), 1)[::-1] + np.array([[0, 0], [1, 0], [0, 1]])
    return np.column_stack(grid.transform @ pixels.T)


# MERGED Where the scored pixels lie, and how large they are.


@dataclass(frozen=True)
class Ground:
    grid: Grid  # its pixel area is that at the middle of the window, or 1 with no scale
    placed: bool
    window: Window  # holds all that the two rasters share
    sides: tuple[float, float]  # of a pixel, across and down: metres, or 1 with no scale
    measure: ClassMap | None  # None with no scale

    @classmethod
    def of(cls, base: str, prediction: str, emit: Emit) -> Ground:
        """The pixels of `base`. If it has no georeference, it takes the prediction's rectangle."""
        (grid, placed), (other, other_placed) = _grid_of(base), _grid_of(prediction)
        window = grid.window
        if placed and other_placed:
            window = _shared(grid, other)
            grid = replace(grid, crs=grid.crs or other.crs)
        elif other_placed:
            stretch = Affine.scale(other.width / grid.width, other.height / grid.height)
            grid = replace(grid, crs=other.crs, transform=other.transform @ stretch)
        if window is None:
            names = {"prediction": file_name(prediction), "reference": file_name(base)}
            raise CoppiceError("nothing_to_score", **names)

        crs = grid.crs if grid.crs and (grid.crs.is_geographic or grid.crs.is_projected) else None
        owners = [base] * placed + [prediction] * (other_placed or not placed)
        sides = _sides_on_globe(grid, crs, window) if crs else _stated_sides(grid, owners, emit)
        if sides is None:
            return cls(grid, placed, window, (1, 1), None)
        grid = replace(grid, pixel_area=math.prod(sides))
        with opened(base) as dataset:
            area = None if crs else grid.pixel_area
            measure = ClassMap(dataset, file_name(base), crs, grid.transform, area, None)
        return cls(grid, placed, window, sides, measure)

    def mask(self, path: str, name: str) -> Mask:
        """`name` is that of the raster whose pixels these are."""
        return Mask.onto(path, self.grid, placed=self.placed, name=name)

    def row_hectares(self, window: Window, known: Array) -> Array:
        """One pixel's in each row, as in degrees they shrink towards the poles."""
        return self.measure.row_hectares(window, known) if self.measure else np.zeros(len(known))


def _grid_of(path: str) -> tuple[Grid, bool]:
    with opened(path) as dataset:
        grid = Grid(dataset.crs, placement(dataset), dataset.width, dataset.height, pixel_area=1)
        return grid, not dataset.transform.is_identity


def _shared(grid: Grid, other: Grid) -> Window | None:
    """Met in degrees, since one raster may reach further than the other's system does."""
    if not grid.crs or not other.crs or grid.crs == other.crs:
        return _window(grid, _bounds(other))
    with suppress(*GDAL_ERRORS):
        ours, theirs = _in_degrees(grid), _in_degrees(other)
        turns = np.round((ours[::2].mean() - theirs[::2].mean()) / 360)
        theirs[::2] += 360 * turns
        least, most = np.maximum(ours[:2], theirs[:2]), np.minimum(ours[2:], theirs[2:])
        if (least > most).any():
            return None
        bounds = np.array(transform_bounds(WGS84, grid.crs, *least, *most, densify_pts=100))
        if np.isfinite(bounds).all() and bounds[0] < bounds[2]:
            return _window(grid, bounds, margin=2) or grid.window
    return grid.window


def _in_degrees(grid: Grid) -> Array:
    bounds = np.array(transform_bounds(grid.crs, WGS84, *_bounds(grid), densify_pts=100))
    bounds[2] += 360 * (bounds[2] < bounds[0])
    return bounds if np.isfinite(bounds).all() else np.array([-180.0, -90, 180, 90])


def _bounds(grid: Grid) -> Array:
    return _moved(grid.transform, np.array([0, 0, grid.width, grid.height]))


def _window(grid: Grid, bounds: Array, margin: int = 0) -> Window | None:
    return overlap(grown(around(*_moved(~grid.transform, bounds)), margin), grid.window)


def _moved(transform: Affine, bounds: Array) -> Array:
    corners: Array = np.array(transform @ bounds.take([[0, 0, 2, 2], [1, 3, 1, 3]]))
    return np.concatenate([corners.min(1), corners.max(1)])


def _nominal_sides(grid: Grid) -> Array:
    return np.asarray(np.hypot(*np.reshape(grid.transform[:6], (2, 3))[:, :2]))


def _sides_on_globe(grid: Grid, crs: CRS, window: Window) -> tuple[float, float] | None:
    points = pixel_corner(grid, window)
    try:
        metres = reproject(points, crs, equal_area_at(crs, *points[0]))
    except (ValueError, *GDAL_ERRORS):  # its coordinates do not fit its system
        return None
    sides, nominal = np.hypot(*(metres[1:] - metres[0]).T), _nominal_sides(grid)
    # So that 10 m reaches the next pixel of 10 m anywhere in a UTM zone.
    across, down = nominal if np.allclose(sides, nominal, rtol=0.005) else sides
    return float(across), float(down)


def _stated_sides(grid: Grid, paths: list[str], emit: Emit) -> tuple[float, float] | None:
    """With no CRS, a result's summary gives the scale, or else a world file does."""
    for path in paths:
        with suppress(CoppiceError), open_class_map(path, emit) as found:
            unit = math.sqrt((found.pixel_area or 0) / abs(found.transform.determinant))
            across, down = _nominal_sides(grid) * unit
            return float(across), float(down)
    return None


# MERGED A map and its reference, each read as 1, 0 and unknown on the same pixels.


_LARGE = 2**28  # pixels: too many to read for the sake of ground that only one of the two shows


@dataclass(frozen=True)
class Pair:
    ground: Ground
    predicted: Read
    true: LabelReader
    scores: Read | None
    scores_path: str | None
    area: Area
    reach: Window  # of the reference, as far as it is read
    extent: Window  # the part of that which the map may cover

    @classmethod
    def open(cls, job: EvaluateJob, emit: Emit) -> Pair:
        is_vector = holds_shapes(job.reference)
        base = job.prediction if is_vector else job.reference
        ground, name = Ground.of(base, job.prediction, emit), file_name(base)
        mask = ground.mask(job.prediction, name)
        predicted = at_centres(mask, ground.window, lambda m: Classes.of(m, job.values).read)
        scores = job.scores or _confidence_of(job)
        if job.curve and not scores:
            raise CoppiceError("curve_needs_scores", name=file_name(job.prediction))
        area = read_area(job.area, ground.grid, ground.grid.crs)
        true, reach = (_shapes if is_vector else _raster)(job, ground, area.window, emit)
        if not reach or not (extent := overlap(reach, ground.window)):
            raise nothing_to_score(job)
        read_scores = None
        if scores:
            read_scores = at_centres(ground.mask(scores, name), ground.window, lambda m: m.values)
        return cls(ground, predicted, true, read_scores, scores, area, reach, extent)


def names_of(job: EvaluateJob) -> dict[str, str]:
    return {"prediction": file_name(job.prediction), "reference": file_name(job.reference)}


def nothing_to_score(job: EvaluateJob) -> CoppiceError:
    return CoppiceError("nothing_to_score", **names_of(job))


def _confidence_of(job: EvaluateJob) -> str | None:
    beside = Path(job.prediction).parent / f"{Path(job.prediction).stem}_confidence.tif"
    is_ours = not job.values and job.prediction.endswith(".tif")
    return str(beside) if is_ours and beside.is_file() else None


def _raster(
    job: EvaluateJob, ground: Ground, area: Window, emit: Emit
) -> tuple[LabelReader, Window | None]:
    name = file_name(job.reference)
    if job.field:
        raise CoppiceError("field_of_raster", name=name)
    read = Classes.of(ground.mask(job.reference, name), job.reference_values).read
    if area.width * area.height <= _LARGE or overlap(area, ground.window) == area:
        return read, area
    emit(Notice(Message("reference_read_in_part", {"name": name})))
    return read, overlap(area, ground.window)


def _shapes(
    job: EvaluateJob, ground: Ground, area: Window, emit: Emit
) -> tuple[LabelReader, Window | None]:
    shapes, name = read_shapes(job.reference), file_name(job.reference)
    labels = Labels(job.reference, job.field, job.reference_values)
    kinds = stated_kinds(shapes, labels, (*CLEARING_FIELDS, REFERENCE_FIELD))
    if kinds is None:
        kinds = np.full(len(shapes.geometries), VEGETATION)
        if shapes.fields:
            emit(Notice(Message("reference_all_yes", {"name": name})))
    kinds = np.where(kinds == "", UNCHECKED, kinds)  # unknown, even where the rest is complete

    pixels = shapes.in_pixels(ground.grid, ground.grid.crs)
    bounds = shapely.total_bounds(pixels)
    if not np.isfinite(bounds).all():
        raise nothing_to_score(job)
    span = overlap(grown(around(*bounds), 1), area)
    is_complete = bool(job.area)
    if span and not is_complete and not np.isin(kinds, (OTHER, COMPLETE)).any():
        is_complete = bool(shapely.area(pixels).any())  # points say nothing of the ground between
        if is_complete and area.width * area.height > _LARGE:
            raise CoppiceError("reference_needs_area", name=name)
        if is_complete:
            emit(Notice(Message("reference_taken_as_complete", {"name": name})))

    # A point is the one pixel that it falls in.
    is_point = shapely.get_type_id(pixels) == shapely.GeometryType.POINT
    x, y = np.floor(shapely.get_coordinates(pixels[is_point])).T
    pixels[is_point] = shapely.box(x, y, x + 1, y + 1)
    drawn = shape_reader(pixels, kinds, ground.grid.resolution)

    def read(window: Window) -> Array | None:
        if (label := drawn(window)) is None:
            return np.zeros((window.height, window.width), np.float32) if is_complete else None
        if is_complete:
            label[np.isnan(label)] = 0
        return np.where((label == 0) | (label == 1), label, np.nan)

    return read, area if is_complete else span
