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

_STRIP_ROWS = 4096
# Bytes of GDAL's block cache.
_LEAST_CACHE = 64 * 2**20
_MOST_FOR_TILED = 256 * 2**20
_MOST_FOR_UNTILED = 2048 * 2**20


@dataclass(frozen=True)
class ReadOrder:
    """Strips of `rows` go from top to bottom, and each is read a column at a time.

    So the cache need not grow with the width, unless a file is untiled, and decodes in whole rows.
    """

    rows: int
    cache_bytes: int

    @classmethod
    def of(cls, scenes: Sequence[Scene], grid: Grid, window: int) -> ReadOrder:
        """For reading in squares of `window` grid pixels."""
        tiled_bytes = untiled_bytes = 0.0
        for sheet in (scene.sheets[0] for scene in scenes):
            for path in {band.path for band in sheet.bands.values()}:
                with opened(path) as dataset:
                    times_finer = grid.resolution / sheet.frame.resolution
                    times_finer *= dataset.width / sheet.frame.width
                    if whole_rows := _whole_rows_bytes(dataset, window * times_finer):
                        untiled_bytes += whole_rows
                        continue
                    block_height, block_width = dataset.block_shapes[0]
                    height = _STRIP_ROWS * times_finer + 2 * block_height
                    width = window * times_finer + 2 * block_width
                    tiled_bytes += _bytes_a_pixel(dataset) * height * width
        cache = min(tiled_bytes, _MOST_FOR_TILED) + min(untiled_bytes, _MOST_FOR_UNTILED)
        return cls(1 if untiled_bytes else _STRIP_ROWS, int(max(cache, _LEAST_CACHE)))

    def cache(self) -> rasterio.Env:
        """Sizes GDAL's block cache for as long as it is entered."""
        return rasterio.Env(GDAL_CACHEMAX=self.cache_bytes)

    def position(self, row: int, column: int) -> tuple[int, int, int]:
        """A key that sorts places into the order of reading. Its first item is the strip."""
        return row // self.rows, column, row


def cache_for_rows(dataset: DatasetReader, rows: int) -> rasterio.Env:
    """For one file that is read row by row, in windows of that height."""
    needed = np.clip(_whole_rows_bytes(dataset, rows), _LEAST_CACHE, _MOST_FOR_UNTILED)
    return rasterio.Env(GDAL_CACHEMAX=int(needed))


def _whole_rows_bytes(dataset: DatasetReader, rows: float) -> float:
    """The cache that so many rows of an untiled file take. 0 for a tiled file."""
    if dataset.block_shapes[0][1] < dataset.width:
        return 0
    return float(1.2 * _bytes_a_pixel(dataset) * dataset.width * min(rows, dataset.height))


def _bytes_a_pixel(dataset: DatasetReader) -> int:
    return sum(np.dtype(dtype).itemsize for dtype in dataset.dtypes)
