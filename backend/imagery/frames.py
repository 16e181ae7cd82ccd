"""Where rasters lie on the ground, whatever their coordinate system."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import rasterio.warp
import shapely
from affine import Affine
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.io import DatasetReader

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..io.datasets import GDAL_ERRORS

WGS84 = CRS.from_epsg(4326)
_EQUATOR_METRES = 2 * math.pi * 6_378_137


@dataclass(frozen=True)
class Frame:
    """Where a raster lies."""

    crs: CRS | None
    transform: Affine
    width: int
    height: int
    resolution: float  # the side, in metres, of a square with a pixel's ground area
    placed: bool = True  # False where the coordinates only count pixels


def placement(dataset: DatasetReader) -> Affine:
    """With no georeference, a raster hangs below the origin, which is where QGIS draws it."""
    return Affine.scale(1, -1) if dataset.transform.is_identity else dataset.transform


def frame_of(dataset: DatasetReader, name: str, crs: str | None, resolution: float | None) -> Frame:
    """`crs` and `resolution` are what the user gave, in place of the raster's own."""
    transform = placement(dataset)
    size = dataset.width, dataset.height
    step = math.sqrt(abs(transform.determinant))
    if dataset.transform.is_identity:
        if resolution is None:
            raise CoppiceError("no_resolution", name=name)
        return Frame(None, transform, *size, resolution, placed=False)
    try:
        system = CRS.from_user_input(crs) if crs else dataset.crs
        if system and (system.is_geographic or system.is_projected):
            centre = transform @ (dataset.width / 2, dataset.height / 2)
            metres_a_unit = math.sqrt(area_scale(system, *centre))
            return Frame(system, transform, *size, step * metres_a_unit)
    except (CRSError, *GDAL_ERRORS) as error:
        raise CoppiceError("wrong_crs", name=name, detail=str(error)) from error
    if resolution is None and step < 0.005:  # too fine for metres, so probably degrees
        raise CoppiceError("no_crs", name=name)
    return Frame(None, transform, *size, resolution or step)


def reproject(points: Array, source: CRS | None, target: CRS | None) -> Array:
    """`points` is [n, 2]. Where either system is unknown, they are taken to be the same."""
    if not source or not target or source == target:
        return points
    return np.column_stack(rasterio.warp.transform(source, target, *points.T))


def unwrap(points: Array, crs: CRS | None, near: float) -> Array:
    """The same places with x kept beside `near`, even across the antimeridian."""
    if not crs or not (crs.is_geographic or crs.to_dict().get("proj") == "merc"):
        return points
    circumference = 360 if crs.is_geographic else _EQUATOR_METRES
    x, y = points[:, 0], points[:, 1]
    turns = np.round((x - near) / circumference)
    return np.column_stack([x - turns * circumference, y])


def equal_area_at(crs: CRS, x: float, y: float) -> CRS:
    """Lambert's azimuthal equal-area projection, centred on a point of `crs`."""
    longitude, latitude = reproject(np.array([[x, y]]), crs, WGS84)[0]
    return CRS.from_dict(
        proj="laea", lon_0=round(longitude, 2), lat_0=round(latitude, 2), datum="WGS84"
    )


def area_scale(crs: CRS, x: float, y: float) -> float:
    """Square metres of ground in one square unit of the system, at that place."""
    side = 1e-3 if crs.is_geographic else 100
    square = np.array([x, y]) + side / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    on_the_ground = shapely.Polygon(reproject(square, crs, equal_area_at(crs, x, y)))
    return float(on_the_ground.area / side**2)


def footprint(frame: Frame, crs: CRS | None) -> shapely.Polygon:
    """The raster's outline in `crs`, with enough points to follow sides that bend."""
    outline = shapely.box(0, 0, frame.width, frame.height)
    pixels = shapely.get_coordinates(outline.segmentize(outline.length / 64))
    points = np.column_stack(frame.transform @ pixels.T)
    return shapely.Polygon(reproject(points, frame.crs, crs))


def outlines(frames: Sequence[Frame]) -> Array:
    """Footprints that can be compared with each other, however far apart they lie."""
    shapes = [footprint(frame, WGS84) for frame in frames]
    if frames and frames[0].crs:
        near = shapes[0].exterior.coords[0][0]
        shapes = shapely.transform(shapes, lambda points: unwrap(points, WGS84, near))
    return np.asarray(shapely.make_valid(shapes))


def metric_crs(frame: Frame, others: list[Frame]) -> CRS | None:
    """A system in which every pixel of the frames covers the same ground, to within 0.2%.

    That is the frame's own where it will do, else its UTM zone, else an equal-area projection.
    """
    if frame.crs is None:
        return None
    centre = frame.transform @ (frame.width / 2, frame.height / 2)
    longitude, latitude = reproject(np.array([centre]), frame.crs, WGS84)[0]
    equal_area = equal_area_at(frame.crs, *centre)
    left, bottom, right, top = shapely.total_bounds([footprint(f, equal_area) for f in others])
    middle = (left + right) / 2, (bottom + top) / 2
    probes = np.array([middle, (left, bottom), (left, top), (right, bottom), (right, top)])
    is_under_1000_km = max(right - left, top - bottom) < 1e6
    for crs in (frame.crs, _utm_zone(longitude, latitude)):
        if crs.is_projected and is_under_1000_km:
            scales = np.array([area_scale(crs, *p) for p in reproject(probes, equal_area, crs)])
            if abs(scales[0] - 1) < 0.005 and np.abs(scales - scales[0]).max() < 0.002:
                return crs
    return equal_area


def _utm_zone(longitude: float, latitude: float) -> CRS:
    first_zone = 32601 if latitude >= 0 else 32701
    return CRS.from_epsg(first_zone + int((longitude + 180) % 360 // 6))
