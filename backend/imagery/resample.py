"""Stored values of one file, on a window of the grid, and where they are valid.

GDAL reads the part under the window, and averages it down if it is finer. That is then copied
into place, shifted by part of a pixel, or warped: whichever is the least that will do.
"""

# Why not GDAL's warper: with `WarpedVRT`, a whole run on a 3,072 px Sentinel-2 pair in two UTM
# zones took 18.5 s of CPU against 9.8, and 180 MB more.

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from rasterio.crs import CRS
from rasterio.enums import MaskFlags, Resampling
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ..arrays import Array, edge_values, label
from ..contract.jobs import PICTURE
from ..io.datasets import opened
from .frames import placement, reproject, unwrap
from .grid import Grid
from .scenes import Sheet
from .windows import around, overlap, within

_TOLERANCE = 0.01  # of a pixel; a smaller shift or distortion is ignored
_SHORTEST_BORDER = 48  # pixels along the window's edge


_MESH = 9  # exact positions along each side of a window, with the rest interpolated


@dataclass(frozen=True)
class _Cutout:
    """The part of a file under a window, already averaged down where it is finer than the grid."""

    values: Array
    unmasked: Array
    mesh: Array  # [mesh, mesh, 2]: where points spread over the window fall in `values`
    nodata: float | None


def read_values(
    sheet: Sheet, path: str, indexes: Sequence[int], grid: Grid, window: Window
) -> tuple[Array, Array]:
    """The values [bands, rows, columns], of whatever type is cheapest, and where they are valid."""
    cutout = _read_cutout(path, indexes, sheet.frame.crs, grid, window, Resampling.average)
    present = cutout.unmasked & ~_is_nodata(cutout.values, cutout.nodata, sheet)
    return _place(cutout, present, window, blend=True)


def read_codes(
    path: str, index: int, crs: CRS | None, grid: Grid, window: Window
) -> tuple[Array, Array]:
    """Classes or flags, which are never blended, and where the file reaches."""
    cutout = _read_cutout(path, [index], crs, grid, window, Resampling.nearest)
    values, valid = _place(cutout, cutout.unmasked, window, blend=False)
    return values[0], valid


def _read_cutout(
    path: str,
    indexes: Sequence[int],
    crs: CRS | None,
    grid: Grid,
    window: Window,
    method: Resampling,
) -> _Cutout:
    with opened(path) as dataset:
        mesh = _mesh(dataset, crs, grid, window)
        bounds = around(*mesh.min((0, 1)), *mesh.max((0, 1)))
        source = overlap(bounds, Window(0, 0, dataset.width, dataset.height))
        if source is None:
            return _Cutout(np.zeros((len(indexes), 1, 1)), np.zeros((1, 1), bool), mesh, None)
        size = _read_size(source, mesh, window)
        values = dataset.read(indexes, window=source, out_shape=size, resampling=method)
        unmasked = np.ones(size, bool)
        if dataset.mask_flag_enums[indexes[0] - 1] == [MaskFlags.per_dataset]:
            unmasked = dataset.read_masks(indexes[0], window=source, out_shape=size) > 0
        scale = size[1] / source.width, size[0] / source.height
        mesh = (mesh - (source.col_off, source.row_off)) * scale
        return _Cutout(values, unmasked, mesh, dataset.nodata)


def _read_size(source: Window, mesh: Array, window: Window) -> tuple[int, int]:
    """The rows and columns in which to read `source`: fewer, if it is much finer than the grid."""
    across = np.hypot(*(mesh[0, -1] - mesh[0, 0]))
    down = np.hypot(*(mesh[-1, 0] - mesh[0, 0]))
    times_finer = min(across / window.width, down / window.height)
    shrink = times_finer if times_finer > 1.15 else 1
    return max(round(source.height / shrink), 1), max(round(source.width / shrink), 1)


def _mesh(dataset: DatasetReader, crs: CRS | None, grid: Grid, window: Window) -> Array:
    """Where the window's lattice falls in the file, in the file's pixels."""
    pixels = _lattice(window).reshape(-1, 2) + np.array([window.col_off, window.row_off])
    points = np.column_stack(grid.transform @ pixels.T)
    transform = placement(dataset)
    if crs != grid.crs:
        centre = transform @ (dataset.width / 2, dataset.height / 2)
        points = unwrap(reproject(points, grid.crs, crs), crs, centre[0])
    return np.column_stack(~transform @ points.T).reshape(_MESH, _MESH, 2)


def _lattice(window: Window) -> Array:
    """[mesh, mesh, 2]: evenly spaced points, in pixels from the window's corner."""
    columns = np.linspace(0, window.width, _MESH)
    rows = np.linspace(0, window.height, _MESH)
    return np.dstack(np.meshgrid(columns, rows))


def _place(cutout: _Cutout, present: Array, window: Window, *, blend: bool) -> tuple[Array, Array]:
    """The cutout's values on the window, and where they are valid."""
    stored = cutout.values if present.all() else np.where(present, cutout.values, 0)
    has_data = present.any()
    corner = cutout.mesh[0, 0]
    distortion = np.abs(cutout.mesh - corner - _lattice(window)).max()
    if has_data and distortion > _TOLERANCE:
        return _warp(stored.astype(np.float32), present, cutout.mesh, window, blend)
    origin = np.floor(corner + 0.501)
    if has_data and blend and np.abs(corner - origin).max() > _TOLERANCE:
        stored = _shifted(stored, present, corner - origin)

    wanted = Window(*origin.astype(int).tolist(), window.width, window.height)
    held = Window(0, 0, *present.shape[::-1])
    if wanted == held:
        return stored, present
    values = np.zeros((len(stored), window.height, window.width), stored.dtype)
    valid = np.zeros(values.shape[1:], bool)
    if shared := overlap(wanted, held):
        rows, columns = within(shared, wanted)
        held_rows, held_columns = within(shared, held)
        values[:, rows, columns] = stored[:, held_rows, held_columns]
        valid[rows, columns] = present[held_rows, held_columns]
    return values, valid


def _shifted(stored: Array, present: Array, by: Array) -> Array:
    """What `_warp` gives for a shift of under a pixel, several times sooner."""
    # OpenCV's cubic kernel, at the five pixels around each point.
    distance = np.abs(np.arange(-2, 3) - by[:, None])
    near = (1.25 * distance - 2.25) * distance**2 + 1
    far = -0.75 * (distance - 1) * np.minimum(distance - 2, 0) ** 2
    across, down = np.where(distance < 1, near, far)
    values = np.empty(stored.shape, np.float32)
    for plane, result in zip(stored, values, strict=True):
        floats = plane.astype(np.float32, copy=False)
        cv2.sepFilter2D(floats, -1, across, down, result, borderType=cv2.BORDER_REPLICATE)
    if not present.all():
        np.copyto(values, stored, where=~_is_inner(present))
    return values


def _is_inner(present: Array) -> Array:
    """Cubic keeps small gaps sharp, but must not reach into a pixel that holds nothing."""
    return np.asarray(cv2.erode(present.view(np.uint8), np.ones((5, 5)))).view(bool)


def _warp(
    stored: Array, present: Array, mesh: Array, window: Window, blend: bool
) -> tuple[Array, Array]:
    def weights(length: int) -> Array:
        """[pixels, mesh], to interpolate linearly between the mesh's points."""
        centres = (np.arange(length) + 0.5) * (_MESH - 1) / length
        return np.asarray(np.maximum(1 - np.abs(centres[:, None] - np.arange(_MESH)), 0))

    down, across = weights(window.height), weights(window.width).T
    # 0.499, not 0.5, sends a point on the line between two pixels the same way everywhere.
    x, y = ((down @ (mesh[..., axis] - 0.499) @ across).astype(np.float32) for axis in (0, 1))

    def remap(plane: Array, method: int) -> Array:
        return cv2.remap(plane, x, y, method, borderMode=cv2.BORDER_REPLICATE)

    valid = cv2.remap(present.view(np.uint8), x, y, cv2.INTER_NEAREST) > 0
    interpolation = cv2.INTER_CUBIC if blend else cv2.INTER_NEAREST
    values = np.stack([remap(plane, interpolation) for plane in stored])
    if blend and not present.all():
        outer = remap(_is_inner(present).view(np.uint8), cv2.INTER_NEAREST) == 0
        np.copyto(values, [remap(plane, cv2.INTER_NEAREST) for plane in stored], where=outer)
    return values, valid


def _is_nodata(stored: Array, nodata: float | None, sheet: Sheet) -> Array:
    """Pixels that are declared empty, are NaN, or are a border or fill that nobody declared.

    `stored` is [bands, rows, columns], and `nodata` is its file's.
    """
    empty = np.zeros(stored.shape[1:], bool)
    is_integer = stored.dtype.kind != "f"
    if not is_integer:
        empty |= ~(np.abs(stored) < 1e30).all(0)
    for value in {value for value in (nodata, sheet.nodata) if value is not None}:
        # Integers are compared with an int many times faster than with a float.
        equal: Array = stored == (int(value) if is_integer and value % 1 == 0 else value)
        # One band of a real pixel may well be at either end of its range.
        empty |= equal.all(0) if value in (0, 255) else equal.any(0)

    if sheet.units == PICTURE:
        white = 0.999 * (sheet.white or np.inf)
        for is_blank in (lambda values: values == 0, lambda values: values >= white):
            border = _border(stored, is_blank) & ~empty
            if border.any():
                # Averaging and JPEG both smear a border into the pixel beside it.
                empty |= cv2.dilate(border.view(np.uint8), np.ones((3, 3))) > 0
        return empty
    # No ground reflects like this, so these are fill wherever they lie.
    least, most = stored.min(0), stored.max(0)
    is_fill = (least == most) & ((most == 0) | (most == 65535) | (most == 32767))
    return np.asarray(empty | is_fill | (least <= -9999))


def _border(stored: Array, is_blank: Callable[[Array], Array]) -> Array:
    """Only the blank regions that run along the edge, as shadows are black and roofs white."""
    shortest = min(_SHORTEST_BORDER, sum(stored.shape[1:]))
    edges = np.array([edge_values(plane) for plane in stored])
    if is_blank(edges).all(0).sum() < shortest:
        return np.zeros(stored.shape[1:], bool)
    regions, sizes = label(is_blank(stored).all(0))
    is_border = np.bincount(edge_values(regions), minlength=len(sizes)) >= shortest
    is_border[0] = False
    return np.asarray(is_border[regions])
