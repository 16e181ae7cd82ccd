"""Finished tiles, kept on disk so that memory does not grow with the raster."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..imagery.windows import overlap, within
from .tiles import Tiling


class Store:
    """Any window of any plane. A tile that is not there yet is predicted when first wanted."""

    def __init__(
        self, folder: Path, tiling: Tiling, predict: Callable[[Window], Sequence[Array]]
    ) -> None:
        self.tiling, self._folder, self._predict = tiling, folder, predict
        self._writing = threading.Lock()
        folder.mkdir()

    def fill(self, tile: Window) -> Path:
        path = self._folder / f"{tile.row_off}_{tile.col_off}"
        with self._writing:
            if path.exists():
                return path
        planes = self._predict(tile)
        with self._writing:
            if not path.exists():
                path.write_bytes(b"".join(plane.tobytes() for plane in planes))
        return path

    def read(self, plane: int, window: Window) -> Array:
        result = np.full((window.height, window.width), UNKNOWN, np.uint8)
        for tile in self.tiling.tiles(window):
            size = tile.height * tile.width
            values = np.fromfile(self.fill(tile), np.uint8, size, offset=plane * size)
            if values.size and (both := overlap(tile, window)):
                result[within(both, window)] = values.reshape(tile.height, -1)[within(both, tile)]
        return result
