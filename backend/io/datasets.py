"""Opens rasters, and turns GDAL's failures into refusals."""

from __future__ import annotations

import functools
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from urllib.parse import unquote

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.vrt import WarpedVRT

from ..contract.errors import CoppiceError
from ..contract.messages import redact

GDAL_ERRORS = (RasterioError, CPLE_BaseError)
_CACHE_BYTES = 128 * 2**20


@contextmanager
def reading() -> Iterator[None]:
    """Wraps a job. Files close at its end, so the next job sees any that were saved again."""
    with (
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        rasterio.Env(
            GDAL_CACHEMAX=_CACHE_BYTES,
            GDAL_HTTP_CONNECTTIMEOUT=20,
            GDAL_HTTP_LOW_SPEED_TIME=60,
            GDAL_HTTP_LOW_SPEED_LIMIT=1,
            CPL_VSIL_CURL_NON_CACHED="/vsicurl/",
        ),
    ):
        try:
            yield
        finally:
            _open.cache_clear()


@contextmanager
def opened(path: str) -> Iterator[DatasetReader]:
    """One thread at a time gets each file, so that all share its decoded blocks."""
    try:
        dataset, lock = _open(path)
        with lock:
            yield dataset
    except GDAL_ERRORS as error:
        detail = str(error.__cause__ or error)
        if "not recognized as" in detail:
            raise CoppiceError("unknown_format", name=file_name(path)) from error
        raise CoppiceError("unreadable", name=file_name(path), detail=detail) from error


def file_name(path: str) -> str:
    """The last part of a path or a URL, without credentials, to show in a message."""
    if "://" in path:
        path = unquote(path.partition("?")[0])
    return PurePath(redact(path)).name


def absolute_path(source: str) -> str | None:
    """None for a source that is not a file or a folder."""
    if os.path.exists(source):  # noqa: PTH110 (Path.exists raises on a long URL)
        return str(Path(source).absolute())
    return None


@functools.lru_cache(maxsize=128)
def _open(path: str) -> tuple[DatasetReader, threading.RLock]:
    dataset = rasterio.open(path)
    if dataset.colorinterp == (ColorInterp.palette,) and _shows_a_picture(dataset):
        dataset = rasterio.open(f"vrt://{path}?expand=rgba")
    if dataset.transform.is_identity and dataset.gcps[1]:
        dataset = WarpedVRT(dataset, src_crs=dataset.gcps[1])
    return dataset, threading.RLock()


def _shows_a_picture(dataset: DatasetReader) -> bool:
    """Masks and class maps have palettes too, but of a few colours."""
    return len(set(dataset.colormap(1).values())) > 32
