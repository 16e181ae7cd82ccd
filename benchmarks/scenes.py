"""Large rasters to time, put together from real tiles."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import pyogrio
import rasterio
import shapely
from affine import Affine

from coppice.backend.arrays import Array

TILE = 512
_CRS, _WEST, _NORTH = "EPSG:32635", 45e4, 5e6


def orthophoto(data: Path, folder: Path, year: int, side: int) -> Path:
    files = sorted((data / f"test/zijinshan/{year}/images").iterdir())

    def tile(number: int) -> Array:
        return np.asarray(cv2.imread(str(files[number % len(files)])))[..., ::-1].transpose(2, 0, 1)

    return _tiled(folder / f"ortho{side}_{year}.tif", side, 0.75, tile, ["red", "green", "blue"])


def sentinel_pair(data: Path, folder: Path, side: int) -> list[Path]:
    return [_sentinel(data, folder, date, side) for date in ("2018-07-01", "2019-07-01")]


def _sentinel(data: Path, folder: Path, date: str, side: int) -> Path:
    """Romania, mirrored. A little noise makes it as slow to decode as ground that never repeats."""
    with rasterio.open(data / f"test/romania/images/{date}.tif") as scene:
        values = np.pad(scene.read(), ((0, 0), (0, TILE), (0, TILE)), "symmetric")[:, :TILE, :TILE]
        values[:4] += np.random.default_rng(0).integers(0, 4, values[:4].shape, values.dtype)
        path = folder / f"s{side}_{date}.tif"
        return _tiled(path, side, 10, lambda _: values, list(scene.descriptions))


def corner(folder: Path, metres: float) -> Path:
    """A square area in the north-west of these rasters."""
    path, square = (
        folder / f"{metres:g}.gpkg",
        shapely.box(_WEST, _NORTH - metres, _WEST + metres, _NORTH),
    )
    pyogrio.raw.write(path, shapely.to_wkb([square]), [], [], geometry_type="Polygon", crs=_CRS)
    return path


def _tiled(
    path: Path, side: int, metres: float, tile: Callable[[int], Array], bands: list[str]
) -> Path:
    if path.exists():
        return path
    layout = {"tiled": True, "blockxsize": TILE, "blockysize": TILE, "compress": "deflate"}
    layout |= {"zlevel": 1, "bigtiff": "if_safer", "num_threads": "all_cpus"}
    place = {"crs": _CRS, "transform": Affine(metres, 0, _WEST, 0, -metres, _NORTH)}
    draft = path.with_suffix(".draft")
    with rasterio.open(
        draft, "w", "GTiff", side, side, len(bands), dtype=tile(0).dtype, **layout, **place
    ) as file:
        file.descriptions = bands
        for number, (_, window) in enumerate(file.block_windows(1)):
            file.write(tile(number)[:, : window.height, : window.width], window=window)
    return draft.replace(path)
