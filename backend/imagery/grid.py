"""The one metric grid onto which every date is read."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import rasterio.warp
import shapely
from affine import Affine
from rasterio.crs import CRS
from rasterio.windows import Window

from ..arrays import Array
from ..contract.errors import CoppiceError
from .frames import Frame, area_scale, footprint, metric_crs
from .scenes import Scene


@dataclass(frozen=True)
class Grid:
    crs: CRS | None
    transform: Affine  # north up
    width: int
    height: int
    pixel_area: float  # square metres of ground

    @property
    def resolution(self) -> float:
        return math.sqrt(self.pixel_area)

    @property
    def window(self) -> Window:
        return Window(0, 0, self.width, self.height)

    @property
    def latitude(self) -> float | None:
        """Of its centre. None where it has no place on the globe."""
        if not self.crs or not self.crs.is_projected:
            return None
        x, y = self.transform @ (self.width / 2, self.height / 2)
        return float(rasterio.warp.transform(self.crs, "EPSG:4326", [x], [y])[1][0])

    def hectares(self, pixels: float) -> float:
        return pixels * self.pixel_area / 10_000

    def to_pixels(self, geometry: shapely.Geometry) -> shapely.Geometry:
        return shapely.affinity.affine_transform(geometry, (~self.transform).to_shapely())

    def from_pixels(self, geometries: Array) -> Array:
        return np.asarray(
            shapely.transform(geometries, lambda xy: np.column_stack(self.transform @ xy.T))
        )


def common_grid(scenes: Sequence[Scene], finest: float) -> Grid:
    """The overlap of the dates, on the pixels of the coarsest one where those will do.

    Comparing at a finer size would show one date's extra detail as change. No pixel is smaller
    than `finest`, in metres.
    """
    frame, crs = _reference_frame(scenes)
    left, bottom, right, top = _shared_bounds(scenes, crs)
    # Square metres in one square unit of the coordinates.
    if crs:
        unit_area = area_scale(crs, (left + right) / 2, (bottom + top) / 2)
    else:
        unit_area = frame.resolution**2 / abs(frame.transform.determinant)

    if _needs_no_warp(frame, crs) and frame.resolution > 0.99 * finest:
        lattice = frame.transform
    else:
        metres = max(float(f"{frame.resolution:.3g}"), finest)
        step = metres if crs else metres / math.sqrt(unit_area)
        west, _, _, north = footprint(frame, crs).bounds
        lattice = Affine(step, 0, west, 0, -step, north)
    first_column, first_row = (round(value) for value in ~lattice @ (left, top))
    last_column, last_row = (round(value) for value in ~lattice @ (right, bottom))
    return Grid(
        crs=crs,
        transform=lattice @ Affine.translation(first_column, first_row),
        width=max(last_column - first_column, 1),
        height=max(last_row - first_row, 1),
        pixel_area=unit_area * abs(lattice.determinant),
    )


def _reference_frame(scenes: Sequence[Scene]) -> tuple[Frame, CRS | None]:
    """That of one of the coarsest dates, and its metric CRS. One that needs no warp comes first."""
    coarsest = max(scene.resolution for scene in scenes)
    choices = []
    for scene in scenes:
        if scene.resolution > 0.8 * coarsest:
            frames = [sheet.frame for sheet in scene.sheets]
            choices.append((frames[0], metric_crs(frames[0], frames)))
    return max(choices, key=lambda choice: _needs_no_warp(*choice))


def _shared_bounds(scenes: Sequence[Scene], crs: CRS | None) -> tuple[float, float, float, float]:
    footprints = ([footprint(sheet.frame, crs) for sheet in scene.sheets] for scene in scenes)
    bounds = np.array([shapely.total_bounds(of_scene) for of_scene in footprints])
    left, bottom = bounds[:, :2].max(0)
    right, top = bounds[:, 2:].min(0)
    if not (left < right and bottom < top):
        raise CoppiceError("no_overlap", names=", ".join(scene.name for scene in scenes))
    return left, bottom, right, top


def _needs_no_warp(frame: Frame, crs: CRS | None) -> bool:
    """Whether its pixels are already square, north up and in `crs`."""
    transform = frame.transform
    is_north_up = transform.b == transform.d == 0 and transform.a > 0
    is_square = math.isclose(transform.a, -transform.e, rel_tol=0.02)
    return bool(frame.crs == crs and is_north_up and is_square)
