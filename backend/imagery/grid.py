"""The one metric grid onto which every date is read."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from rasterio.crs import CRS
from rasterio.windows import Window

from ..arrays import Array
from ..contract.errors import CoppiceError
from .frames import area_scale, footprint, metric_crs
from .scenes import Scene
from .sheet import Frame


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

    Comparing at a finer size would show one date's extra detail as change.
    """
    coarsest = max(scene.resolution for scene in scenes)
    choices = [
        (scene.sheets[0].frame, metric_crs(scene.sheets[0].frame, [s.frame for s in scene.sheets]))
        for scene in scenes
        if scene.resolution > 0.8 * coarsest
    ]
    frame, crs = max(choices, key=lambda choice: _is_ready(*choice))

    bounds = np.array(
        [shapely.total_bounds([footprint(s.frame, crs) for s in scene.sheets]) for scene in scenes]
    )
    left, bottom, right, top = *bounds[:, :2].max(0), *bounds[:, 2:].min(0)
    if not (left < right and bottom < top):
        raise CoppiceError("no_overlap", names=", ".join(scene.name for scene in scenes))
    if crs:
        unit_area = area_scale(crs, (left + right) / 2, (bottom + top) / 2)
    else:
        unit_area = frame.resolution**2 / abs(frame.transform.determinant)

    if _is_ready(frame, crs) and frame.resolution > 0.99 * finest:
        lattice = frame.transform
    else:
        step = max(float(f"{frame.resolution:.3g}"), finest) / (1 if crs else math.sqrt(unit_area))
        west, _, _, north = footprint(frame, crs).bounds
        lattice = Affine(step, 0, west, 0, -step, north)
    first_column, first_row = (round(value) for value in ~lattice @ (left, top))
    last_column, last_row = (round(value) for value in ~lattice @ (right, bottom))
    return Grid(
        crs,
        lattice @ Affine.translation(first_column, first_row),
        max(last_column - first_column, 1),
        max(last_row - first_row, 1),
        unit_area * abs(lattice.determinant),
    )


def _is_ready(frame: Frame, crs: CRS | None) -> bool:
    """Whether its pixels are already square, north up and in `crs`."""
    a, b, _, d, e, _ = frame.transform[:6]
    return bool(frame.crs == crs and b == d == 0 and a > 0 and math.isclose(a, -e, rel_tol=0.02))
