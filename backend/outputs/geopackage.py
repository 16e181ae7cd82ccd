"""Patches as a table of a GeoPackage."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyogrio
import shapely

from ..arrays import Array
from ..change.periods import CLEARING, VEGETATION, Layer
from ..imagery.grid import Grid
from .polygons import Patches

_BATCH_BYTES = 4 * 2**20
_SEEN_CLEARED = "last_seen_standing", "first_seen_cleared"
_SEEN_COVERED = "last_seen_open", "first_seen_covered"


class PatchTable:
    """Writes a layer's patches in batches. `labels` name the dates."""

    def __init__(self, path: Path, layer: Layer, grid: Grid, labels: Sequence[str]) -> None:
        self._path, self._layer, self._grid, self._labels = path, layer, grid, labels
        self._waiting: list[Patches] = []
        self._bytes, self._exists = 0, False

    def add(self, patches: Patches) -> None:
        self._waiting.append(patches)
        self._bytes += sum(map(len, patches.outlines))
        if self._bytes > _BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        """The table is made even where it has no rows."""
        if self._exists and not self._bytes:
            return
        layer, batch = self._layer, self._waiting
        outlines = np.array([outline for some in batch for outline in some.outlines], object)
        pixels, confidence, since = (
            np.concatenate([np.zeros(0, int), *(getattr(some, name) for some in batch)])
            for name in ("pixels", "confidence", "since")
        )
        texts = {"kind": layer.kind, "date_from": layer.labels[0], "date_to": layer.labels[-1]}
        columns = {
            **{name: np.array([text], object).repeat(len(pixels)) for name, text in texts.items()},
            "hectares": pixels * self._grid.hectares(1),
            "confidence": np.round(confidence / 100, 3),
        }
        if layer.kind != VEGETATION:
            last, first = _SEEN_CLEARED if layer.kind == CLEARING else _SEEN_COVERED
            columns[last] = np.array(self._labels, object)[since]
            columns[first] = columns["date_to"]
        _write(self._path, layer.name, outlines, columns, self._grid, self._exists, "Polygon")
        self._waiting, self._bytes, self._exists = [], 0, True


def write_table(
    path: Path,
    name: str,
    outlines: Array,
    columns: dict[str, Array],
    grid: Grid,
    shape: str = "Polygon",
) -> None:
    """`outlines` are in the grid's pixels."""
    _write(path, name, shapely.to_wkb(grid.from_pixels(outlines)), columns, grid, False, shape)


def _write(
    path: Path,
    name: str,
    wkb: Array,
    columns: dict[str, Array],
    grid: Grid,
    append: bool,
    shape: str,
) -> None:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that there is no CRS
        pyogrio.raw.write(
            path,
            wkb,
            [np.ma.getdata(values) for values in columns.values()],
            list(columns),
            field_mask=[
                np.ma.getmask(values) if np.ma.is_masked(values) else None
                for values in columns.values()
            ],
            layer=name,
            driver="GPKG",
            geometry_type=shape,
            promote_to_multi=shape.startswith("Multi"),
            crs=grid.crs.to_wkt() if grid.crs else None,
            append=append,
            dataset_options={"VERSION": "1.2"},  # QGIS 3.22 warns about later ones
        )
