"""Patches as a table of a GeoPackage."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyogrio
import shapely

from ..arrays import Array
from ..change.history import DATE_BITS
from ..change.periods import LayerPlan
from ..contract.kinds import KINDS
from ..imagery.grid import Grid
from .patches import PatchRows

_BATCH_BYTES = 4 * 2**20


class PatchWriter:
    """Writes a layer's patches in batches. `labels` name the dates."""

    def __init__(self, path: Path, layer: LayerPlan, grid: Grid, labels: Sequence[str]) -> None:
        self._path = path
        self._layer = layer
        self._grid = grid
        self._labels = labels
        self._waiting: list[PatchRows] = []
        self._waiting_bytes = 0
        self._exists = False

    def add(self, rows: PatchRows) -> None:
        self._waiting.append(rows)
        self._waiting_bytes += sum(map(len, rows.outlines))
        if self._waiting_bytes > _BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        """The table is made even where it has no rows."""
        if self._exists and not self._waiting_bytes:
            return
        outlines = np.array([wkb for rows in self._waiting for wkb in rows.outlines], object)
        columns = self._columns(self._waiting)
        _write(self._path, self._layer.name, outlines, columns, self._grid, append=self._exists)
        self._waiting = []
        self._waiting_bytes = 0
        self._exists = True

    def _columns(self, batch: Sequence[PatchRows]) -> dict[str, Array]:
        layer = self._layer
        empty = np.zeros(0, int)
        pixels = np.concatenate([empty, *(rows.pixels for rows in batch)])
        confidence = np.concatenate([empty, *(rows.confidence for rows in batch)])
        dates = np.concatenate([empty, *(rows.dates for rows in batch)])

        def repeated(text: str) -> Array:
            return np.array([text], object).repeat(len(pixels))

        columns = {
            "kind": repeated(layer.kind),
            "date_from": repeated(layer.labels[0]),
            "date_to": repeated(layer.labels[-1]),
            "hectares": pixels * self._grid.hectares(1),
            "confidence": np.round(confidence / 100, 3),
        }
        if date_fields := KINDS[layer.kind].date_fields:
            last_unchanged, first_changed = date_fields
            columns[last_unchanged] = np.array(self._labels, object)[dates >> DATE_BITS]
            columns[first_changed] = np.array(self._labels, object)[dates % 2**DATE_BITS]
        return columns


def write_table(
    path: Path,
    name: str,
    outlines: Array,
    columns: dict[str, Array],
    grid: Grid,
    shape: str = "Polygon",
) -> None:
    """Writes a whole table, with masked values as NULL. `outlines` are in the grid's pixels."""
    wkb = shapely.to_wkb(grid.from_pixels(outlines))
    _write(path, name, wkb, columns, grid, shape=shape)


def _write(
    path: Path,
    name: str,
    wkb: Array,
    columns: dict[str, Array],
    grid: Grid,
    *,
    append: bool = False,
    shape: str = "Polygon",
) -> None:
    nulls = [np.ma.getmask(v) if np.ma.is_masked(v) else None for v in columns.values()]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that there is no CRS
        pyogrio.raw.write(
            path,
            wkb,
            [np.ma.getdata(values) for values in columns.values()],
            list(columns),
            field_mask=nulls,
            layer=name,
            driver="GPKG",
            geometry_type=shape,
            promote_to_multi=shape.startswith("Multi"),
            crs=grid.crs.to_wkt() if grid.crs else None,
            append=append,
            dataset_options={"VERSION": "1.2"},  # QGIS 3.22 warns about later ones
        )
