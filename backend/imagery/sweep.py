"""The order in which to read a scene, and the cache that it takes, to decode each block once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import rasterio
from rasterio.io import DatasetReader

from ..io.datasets import opened
from .grid import Grid
from .scenes import Scene

_BAND = 4096  # rows
_LEAST_CACHE, _MOST_FOR_TILES, _MOST_FOR_STRIPS = 64 * 2**20, 256 * 2**20, 2048 * 2**20


@dataclass(frozen=True)
class Sweep:
    """Bands of `rows` go from top to bottom, and each is read a column at a time.

    So the cache need not grow with the width, unless a file is in strips, which decode whole.
    """

    rows: int
    cache_bytes: int

    @classmethod
    def of(cls, scenes: Sequence[Scene], grid: Grid, window: int) -> Sweep:
        tiles = strips = 0.0
        for sheet in (scene.sheets[0] for scene in scenes):
            for path in {band.path for band in sheet.bands.values()}:
                with opened(path) as dataset:
                    finer = grid.resolution / sheet.frame.resolution
                    finer *= dataset.width / sheet.frame.width
                    height, width = dataset.block_shapes[0]
                    if whole_rows := _strip_bytes(dataset, window * finer):
                        strips += whole_rows
                    else:
                        column = (_BAND * finer + 2 * height) * (window * finer + 2 * width)
                        tiles += _depth(dataset) * column
        cache = min(tiles, _MOST_FOR_TILES) + min(strips, _MOST_FOR_STRIPS)
        return cls(1 if strips else _BAND, int(max(cache, _LEAST_CACHE)))

    def cache(self) -> rasterio.Env:
        return rasterio.Env(GDAL_CACHEMAX=self.cache_bytes)

    def turn(self, row: int, column: int) -> tuple[int, int, int]:
        """Sorts places into the order of reading."""
        return row // self.rows, column, row


def cache_for_rows(dataset: DatasetReader, rows: int) -> rasterio.Env:
    """For one file that is read row by row, in windows of that height."""
    needed = np.clip(_strip_bytes(dataset, rows), _LEAST_CACHE, _MOST_FOR_STRIPS)
    return rasterio.Env(GDAL_CACHEMAX=int(needed))


def _strip_bytes(dataset: DatasetReader, rows: float) -> float:
    """0 for a tiled file."""
    in_strips = dataset.block_shapes[0][1] >= dataset.width
    return float(in_strips * 1.2 * _depth(dataset) * dataset.width * min(rows, dataset.height))


def _depth(dataset: DatasetReader) -> int:
    return sum(np.dtype(dtype).itemsize for dtype in dataset.dtypes)
