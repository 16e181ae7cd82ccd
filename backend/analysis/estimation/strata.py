"""The pixels and hectares of each of a map's classes, counted window by window."""

from __future__ import annotations

from collections import defaultdict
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
from ...change.periods import CLEARING, GREEN_UP, REGROWTH, VEGETATION
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Notice, Progress
from ...contract.messages import Message
from ...imagery.frames import placement, reproject, unwrap
from ...imagery.sweep import cache_for_rows
from ...inference.tiles import Tiling
from ...io.datasets import GDAL_ERRORS, file_name, opened
from ..result import Result

# MERGED A raster of classes: one of a result's masks, or anyone's.

_SIDE = 1024
_KINDS = VEGETATION, CLEARING, REGROWTH, GREEN_UP  # a mask's name starts with its kind
_GEOCENTRIC = CRS.from_epsg(4978)


@dataclass(frozen=True)
class ClassMap:
    dataset: DatasetReader
    name: str
    crs: CRS | None  # None unless it ties the map to the globe
    transform: Affine
    pixel_area: float | None  # square metres, or None where it is measured row by row
    kind: str | None  # what 1 means, such as "clearing"

    def windows(self) -> list[Window]:
        whole = Window(0, 0, self.dataset.width, self.dataset.height)
        return Tiling(whole, _SIDE, 0).tiles(whole)

    def read(self, window: Window) -> tuple[Array, Array]:
        """The values, and where they are assessed."""
        values = self.dataset.read(1, window=window)
        return values, (self.dataset.read_masks(1, window=window) > 0) & np.isfinite(values)

    def row_hectares(self, window: Window, assessed: Array) -> Array:
        """One pixel's ground in each row, midway along the row's data, as the rest may be space."""
        if self.pixel_area:
            return np.full(window.height, self.pixel_area / 10_000)
        hectares, rows = np.zeros(window.height), np.flatnonzero(assessed.any(1))
        middles = (assessed.argmax(1) + window.width - assessed[:, ::-1].argmax(1))[rows] / 2
        centres = np.column_stack([middles + window.col_off, rows + window.row_off + 0.5])
        hectares[rows] = self._square_metres(centres) / 10_000
        return hectares

    def to_pixels(self, places: Array, crs: CRS | None) -> Array:
        """[n, 2] as column and row. A place that the map's system cannot hold is NaN."""
        try:
            places = reproject(places, crs, self.crs)
        except GDAL_ERRORS:
            if len(places) == 1:
                return np.full((1, 2), np.nan)
            return np.vstack([self.to_pixels(half, crs) for half in np.array_split(places, 2)])
        middle, _ = self.transform @ (self.dataset.width / 2, self.dataset.height / 2)
        places = np.where(np.isfinite(places), places, np.nan)
        return np.column_stack(~self.transform @ unwrap(places, self.crs, middle).T)

    def _square_metres(self, centres: Array) -> Array:
        """Measured in 3D, where neither a pole nor the antimeridian is special."""
        step = 0.25
        cross = centres + step * np.array([[[-1, 0]], [[1, 0]], [[0, -1]], [[0, 1]]])
        x, y = self.transform @ cross.reshape(-1, 2).T
        try:
            space = rasterio.warp.transform(self.crs, _GEOCENTRIC, x, y, np.zeros(len(x)))
        except GDAL_ERRORS as error:
            raise CoppiceError("map_off_globe", name=self.name) from error
        if not np.isfinite(space).all():
            raise CoppiceError("map_off_globe", name=self.name)
        left, right, top, bottom = np.transpose(space).reshape(4, -1, 3)
        spanned = np.linalg.norm(np.cross(right - left, bottom - top), axis=1)
        return np.asarray(spanned / (2 * step) ** 2)


@contextmanager
def open_class_map(path: str, emit: Emit) -> Iterator[ClassMap]:
    name = file_name(path)
    # `opened` words the failures, but would give a map with a rich palette as its colours.
    with opened(path), rasterio.open(path) as dataset, cache_for_rows(dataset, _SIDE):
        if dataset.count != 1:
            raise CoppiceError("map_has_bands", name=name, count=dataset.count)
        crs, transform = dataset.crs, placement(dataset)
        if dataset.transform.is_identity or not (crs and (crs.is_geographic or crs.is_projected)):
            crs = None
        kind = next((kind for kind in _KINDS if name.startswith(kind)), None)
        pixel_area = _area_in_summary(Path(path), dataset)
        if not pixel_area and not crs:
            pixel_area = abs(transform.determinant)
            # At the origin, and in our own masks, the units may be pixels. Tiny ones are degrees.
            if kind or transform.c == transform.f == 0 or pixel_area < 0.005**2:
                raise CoppiceError("map_has_no_scale", name=name)
            emit(Notice(Message("map_in_metres", {"name": name, "area": float(pixel_area)})))
        yield ClassMap(dataset, name, crs, transform, pixel_area, kind)


def _area_in_summary(path: Path, dataset: DatasetReader) -> float | None:
    """Our own masks keep their result's pixel area, so that the two agree on mapped hectares."""
    with suppress(CoppiceError):
        result = Result.open(str(path.parent))
        is_listed = any(entry["path"] == path.name for entry in result.summary["layers"])
        if is_listed and result.grid.transform == dataset.transform:
            return result.grid.pixel_area
    return None


# MERGED The pixels and hectares of each of a map's classes, counted window by window.


MOST_CLASSES = 64


@dataclass(frozen=True)
class Stratum:
    pixels: Array  # in each of its parts, such as the windows of the map
    hectares: Array


def measure_strata(class_map: ClassMap, emit: Emit, share: float) -> dict[int, Stratum]:
    """By class, in rising order. `share` is how much of the whole job this is."""
    windows, name = class_map.windows(), class_map.name
    strata: dict[int, Stratum] = defaultdict(
        lambda: Stratum(np.zeros(len(windows), np.int64), np.zeros(len(windows)))
    )
    for number, window in enumerate(windows):
        emit(Progress(share * number / len(windows), Message("measuring_classes")))
        values, assessed = class_map.read(window)
        if not assessed.any():
            continue
        row_hectares = class_map.row_hectares(window, assessed)
        while assessed.any():  # peels off a class at a time, which beats sorting the pixels
            value = values.flat[assessed.argmax()]
            is_class = assessed & (values == value)
            assessed ^= is_class
            stratum, in_rows = strata[int(value)], is_class.sum(1, dtype=np.uint16)
            if value != int(value) or len(strata) > MOST_CLASSES:
                raise CoppiceError("not_classes", name=name, most=MOST_CLASSES)
            stratum.pixels[number], stratum.hectares[number] = in_rows.sum(), in_rows @ row_hectares
    if not strata:
        raise CoppiceError("map_is_empty", name=name)
    if set(strata) == {0, 1, UNKNOWN}:  # a mask that lost its nodata value on the way
        del strata[UNKNOWN]
        emit(Notice(Message("took_255_as_unassessed", {"name": name})))
    if set(strata) == {1} and class_map.dataset.nodata == 0:
        emit(Notice(Message("zero_is_nodata", {"name": name})))
    return dict(sorted(strata.items()))
