"""Finished tiles, kept on disk so that memory does not grow with the raster and a run resumes.

They lie in a hidden folder of the output, named by a key of all that a tile depends on. The same
job therefore finds them again, and any other job does not.
"""

from __future__ import annotations

import hashlib
import math
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..contract.errors import CoppiceError
from ..contract.jobs import MapJob
from ..contract.settings import pixel_settings
from ..imagery.windows import overlap, within
from .tiles import TileFunction, Tiling

_BACKEND = Path(__file__).parents[1]
_PREFIX = ".coppice-resume-"
_END = b"end"  # closes every tile's file, and is all that there is of a tile with no data
_WORTH_KEEPING = 64  # tiles, after a failure that may pass, such as a dropped connection


@dataclass(frozen=True)
class TileStore:
    """Any window of any plane. A tile that is not there yet is predicted when first wanted.

    Threads and machines may share the folder, as a tile appears whole or not at all.
    """

    folder: Path
    tiling: Tiling
    planes: int
    predict: Callable[[Window], Sequence[Array]]

    @classmethod
    def open(
        cls,
        out: Path,
        key: str,
        function: TileFunction,
        predict: Callable[[Window], Sequence[Array]],
    ) -> TileStore:
        """`predict` calls `function` wherever the workers keep it."""
        folder = out / (_PREFIX + key)
        folder.mkdir(exist_ok=True)
        return cls(folder, function.tiling, function.planes, predict)

    def has(self, tile: Window) -> bool:
        """Checks the size too, as a power cut can leave a file short after it was put in place."""
        path = self._path(tile)
        full_size = self.planes * tile.height * tile.width + len(_END)
        return path.exists() and path.stat().st_size in (len(_END), full_size)

    def fill(self, tile: Window) -> None:
        """Predicts the tile, unless it is there."""
        if self.has(tile):
            return
        planes = self.predict(tile)
        draft = self.folder / f"draft-{uuid.uuid4()}"
        with draft.open("wb") as file:
            file.writelines(plane.data for plane in planes)
            file.write(_END)
        # Another thread may have stored it meanwhile, and Windows won't replace an open file.
        if not self.has(tile):
            draft.replace(self._path(tile))

    def read(self, plane: int, window: Window) -> Array:
        """UNKNOWN beyond the grid, and in tiles with no data."""
        result = np.full((window.height, window.width), UNKNOWN, np.uint8)
        for tile in self.tiling.tiles(window):
            self.fill(tile)
            path = self._path(tile)
            shared = overlap(tile, window)
            if shared and path.stat().st_size > len(_END):
                rows, columns = within(shared, tile)
                offset = (plane * tile.height + rows.start) * tile.width
                values = np.fromfile(path, np.uint8, shared.height * tile.width, offset=offset)
                result[within(shared, window)] = values.reshape(shared.height, -1)[:, columns]
        return result

    def _path(self, tile: Window) -> Path:
        return self.folder / f"{tile.row_off}_{tile.col_off}"


def resume_key(
    job: MapJob, function: TileFunction, imagery: Sequence[Path], engines: Sequence[str]
) -> str:
    """A digest of all that a tile depends on. The area and the minimum patch are not among it."""
    files = [_file_version(path) for path in (*imagery, *source_files())]
    facts = pixel_settings(job), files, engines
    return hashlib.sha256(repr(facts).encode() + function.fingerprint()).hexdigest()[:16]


def source_files() -> list[Path]:
    """The whole backend, so that no module can be missed wherever it is moved."""
    return sorted(_BACKEND.rglob("*.py"))


@contextmanager
def keeping_unfinished_tiles(out: Path) -> Iterator[None]:
    """Wraps a run. Tiles outlive one that is cancelled or killed, and go once one succeeds."""
    is_new = not os.path.lexists(out)
    fewest_kept = 1.0  # a folder with fewer tiles is deleted
    try:
        yield
        fewest_kept = math.inf
    except CoppiceError as error:
        fewest_kept = math.inf if error.message.id == "disk_full" else _WORTH_KEEPING
        raise
    finally:
        with suppress(OSError):
            for folder in list(out.glob(f"{_PREFIX}*")):
                tiles = list(folder.glob("*_*"))
                if len(tiles) < fewest_kept:
                    shutil.rmtree(folder, ignore_errors=True)
            if is_new:
                out.rmdir()  # succeeds only where it is empty


def _file_version(path: Path) -> tuple[Path, int, int]:
    status = path.stat()
    return path.resolve(), status.st_size, status.st_mtime_ns
