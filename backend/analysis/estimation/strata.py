"""A raster of classes, ours or anyone's, and the pixels and hectares of each class in it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
import rasterio.warp
from affine import Affine
from rasterio.crs import CRS
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ...arrays import UNKNOWN, Array
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Notice, Progress
from ...contract.kinds import KINDS
from ...contract.messages import Message
from ...contract.results.summary import Summary
from ...imagery.frames import placement, reproject, unwrap
from ...imagery.read_order import cache_for_rows
from ...inference.tiles import Tiling
from ...io.datasets import GDAL_ERRORS, file_name, opened

MAX_CLASSES = 64
_WINDOW_SIZE = 1024
_MIN_PIXEL_METRES = 0.005  # with no CRS, a smaller pixel must be in degrees
_GEOCENTRIC = CRS.from_epsg(4978)


@dataclass(frozen=True)
class PixelAreas:
    """How much ground a raster's pixels cover. In degrees or Mercator, it varies by row."""

    name: str  # of the raster
    crs: CRS | None  # None unless it ties the raster to the globe
    transform: Affine
    constant: float | None  # square metres; None measures each row on the ellipsoid

    def row_hectares(self, window: Window, assessed: Array) -> Array:
        """The area of one pixel in each row of the window."""
        if self.constant:
            return np.full(window.height, self.constant / 10_000)
        # Measure midway along each row's data, since the rest of the row may lie off the globe.
        rows = np.flatnonzero(assessed.any(axis=1))
        starts = assessed.argmax(axis=1)
        ends = window.width - assessed[:, ::-1].argmax(axis=1)
        columns = (starts + ends)[rows] / 2
        centres = np.column_stack([columns + window.col_off, rows + window.row_off + 0.5])
        hectares = np.zeros(window.height)
        hectares[rows] = self._square_metres(centres) / 10_000
        return hectares

    def _square_metres(self, centres: Array) -> Array:
        """Measured in 3D, where neither a pole nor the antimeridian is special."""
        step = 0.25  # of a pixel
        neighbours = centres + step * np.array([[[-1, 0]], [[1, 0]], [[0, -1]], [[0, 1]]])
        x, y = self.transform @ neighbours.reshape(-1, 2).T
        try:
            xyz = rasterio.warp.transform(self.crs, _GEOCENTRIC, x, y, np.zeros(len(x)))
        except GDAL_ERRORS as error:
            raise CoppiceError("map_off_globe", name=self.name) from error
        if not np.isfinite(xyz).all():
            raise CoppiceError("map_off_globe", name=self.name)
        left, right, top, bottom = np.transpose(xyz).reshape(4, -1, 3)
        parallelograms = np.linalg.norm(np.cross(right - left, bottom - top), axis=1)
        return np.asarray(parallelograms / (2 * step) ** 2)


@dataclass(frozen=True)
class ClassMap:
    """An open raster whose one band holds classes."""

    dataset: DatasetReader
    name: str
    crs: CRS | None  # None unless it ties the map to the globe
    transform: Affine
    pixel_area: float | None  # square metres, or None where it is measured row by row
    kind: str | None  # what 1 means in one of our own masks, such as "clearing"

    @property
    def areas(self) -> PixelAreas:
        return PixelAreas(self.name, self.crs, self.transform, self.pixel_area)

    def windows(self) -> list[Window]:
        whole = Window(0, 0, self.dataset.width, self.dataset.height)
        return Tiling(whole, _WINDOW_SIZE, 0).tiles(whole)

    def read(self, window: Window) -> tuple[Array, Array]:
        """The values, and where they are assessed."""
        values = self.dataset.read(1, window=window)
        has_data = self.dataset.read_masks(1, window=window) > 0
        return values, has_data & np.isfinite(values)

    def to_pixels(self, coordinates: Array, crs: CRS | None) -> Array:
        """[n, 2] as column and row. A point that the map's CRS cannot hold is NaN."""
        try:
            projected = reproject(coordinates, crs, self.crs)
        except GDAL_ERRORS:
            # One bad point fails them all, so halve the list until it is alone.
            if len(coordinates) == 1:
                return np.full((1, 2), np.nan)
            halves = np.array_split(coordinates, 2)
            return np.vstack([self.to_pixels(half, crs) for half in halves])
        projected = np.where(np.isfinite(projected), projected, np.nan)
        middle_x, _ = self.transform @ (self.dataset.width / 2, self.dataset.height / 2)
        projected = unwrap(projected, self.crs, middle_x)
        return np.column_stack(~self.transform @ projected.T)


@dataclass(frozen=True)
class Stratum:
    """One class's size in each part of the map: by window, or by row of a window."""

    pixels: Array
    hectares: Array


@contextmanager
def open_class_map(path: str, emit: Emit) -> Iterator[ClassMap]:
    """A map is refused if it has several bands, or if the size of its pixels cannot be told."""
    name = file_name(path)
    # `opened` explains a failure, but it would expand a large palette to RGB, so read it raw.
    with opened(path), rasterio.open(path) as dataset, cache_for_rows(dataset, _WINDOW_SIZE):
        if dataset.count != 1:
            raise CoppiceError("map_has_bands", name=name, count=dataset.count)
        transform = placement(dataset)
        crs = None if dataset.transform.is_identity else global_crs(dataset.crs)
        kind = next((kind for kind in KINDS if name.startswith(kind)), None)
        pixel_area = _area_in_summary(Path(path), dataset)
        if not pixel_area and not crs:
            pixel_area = abs(transform.determinant)
            may_be_pixels = kind is not None or transform.c == transform.f == 0
            if may_be_pixels or pixel_area < _MIN_PIXEL_METRES**2:
                raise CoppiceError("map_has_no_scale", name=name)
            emit(Notice(Message("map_in_metres", {"name": name, "area": float(pixel_area)})))
        yield ClassMap(dataset, name, crs, transform, pixel_area, kind)


def measure_strata(class_map: ClassMap, emit: Emit, share: float) -> dict[int, Stratum]:
    """Each class's size by window, in rising order of class. `share` is of the job's time."""
    windows = class_map.windows()
    name = class_map.name
    strata: dict[int, Stratum] = {}
    for index, window in enumerate(windows):
        emit(Progress(share * index / len(windows), Message("measuring_classes")))
        values, remaining = class_map.read(window)
        if not remaining.any():
            continue
        row_hectares = class_map.areas.row_hectares(window, remaining)
        # Taking out one class at a time is faster than sorting the pixels.
        while remaining.any():
            value = values.flat[remaining.argmax()]
            is_class = remaining & (values == value)
            remaining ^= is_class
            if int(value) not in strata:
                strata[int(value)] = Stratum(
                    np.zeros(len(windows), np.int64), np.zeros(len(windows))
                )
            if value != int(value) or len(strata) > MAX_CLASSES:
                raise CoppiceError("not_classes", name=name, most=MAX_CLASSES)
            row_pixels = is_class.sum(axis=1, dtype=np.uint16)
            stratum = strata[int(value)]
            stratum.pixels[index] = row_pixels.sum()
            stratum.hectares[index] = row_pixels @ row_hectares

    if not strata:
        raise CoppiceError("map_is_empty", name=name)
    if set(strata) == {0, 1, UNKNOWN}:  # a mask that was saved again without its nodata value
        del strata[UNKNOWN]
        emit(Notice(Message("took_255_as_unassessed", {"name": name})))
    if set(strata) == {1} and class_map.dataset.nodata == 0:
        emit(Notice(Message("zero_is_nodata", {"name": name})))
    return dict(sorted(strata.items()))


def global_crs(crs: CRS | None) -> CRS | None:
    """None for a local system, which has no place on the globe."""
    return crs if crs and (crs.is_geographic or crs.is_projected) else None


def _area_in_summary(path: Path, dataset: DatasetReader) -> float | None:
    """Our own masks keep their result's pixel area, so that the two agree on mapped hectares."""
    with suppress(CoppiceError):
        summary = Summary.read(path.parent)
        if any(layer.path == path.name for layer in summary.layers):
            with opened(str(path.parent / summary.layers[0].path)) as first:
                if first.transform == dataset.transform:
                    return summary.pixel_area
    return None
