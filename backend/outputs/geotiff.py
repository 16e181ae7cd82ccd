"""A Cloud Optimized GeoTIFF, written window by window."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import rasterio
import rasterio.shutil
from affine import Affine
from rasterio.crs import CRS
from rasterio.enums import Resampling
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..imagery.grid import Grid
from ..imagery.windows import within

_TILE = 512
_MOST_UNSAVED = 8 * 2**20


@contextmanager
def cloud_optimized(
    path: Path,
    grid: Grid,
    extent: Window,
    colours: Mapping[int, tuple[int, ...]] | None = None,
    *,
    dtype: str = "uint8",
    nodata: float = UNKNOWN,
) -> Iterator[Callable[[Window, Array], None]]:
    """Yields a function that writes a window of the grid. What it never writes is `nodata`."""
    draft = path.with_suffix(".draft")
    unsaved = 0  # pixels, counting the whole tiles that each write may touch
    dataset = rasterio.open(
        draft,
        "w",
        driver="GTiff",
        width=extent.width,
        height=extent.height,
        count=1,
        dtype=dtype,
        nodata=nodata,
        transform=grid.transform @ Affine.translation(extent.col_off, extent.row_off),
        tiled=True,
        blockxsize=_TILE,
        blockysize=_TILE,
        sparse_ok=True,
        bigtiff="if_safer",
    )
    if colours:
        dataset.write_colormap(1, colours)

    def write(window: Window, values: Array) -> None:
        nonlocal dataset, unsaved
        dataset.write(values[None], window=Window.from_slices(*within(window, extent)))
        unsaved += (window.width + _TILE) * (window.height + _TILE)
        if unsaved > _MOST_UNSAVED:
            # GDAL keeps unsaved tiles until its cache is full, and drops the imagery's to do so.
            dataset.close()
            dataset = rasterio.open(draft, "r+", driver="GTiff")
            unsaved = 0

    try:
        yield write
    finally:
        dataset.close()
    _compress(draft, path, grid.crs)


def _compress(draft: Path, path: Path, crs: CRS | None) -> None:
    with rasterio.Env(GTIFF_DIRECT_IO=True):  # past the cache, as nothing is read twice
        with rasterio.open(draft, "r+") as dataset:
            if crs:
                dataset.crs = crs  # only now, since it is slow to read at each opening
            # Left to the copy, overviews would be compressed twice.
            halvings = ((max(dataset.shape) - 1) // _TILE).bit_length()
            dataset.build_overviews([2 << level for level in range(halvings)], Resampling.nearest)
        rasterio.shutil.copy(
            draft,
            path,
            driver="COG",
            compress="deflate",
            level=1,
            bigtiff="if_safer",
            num_threads="all_cpus",
        )
    draft.unlink()
