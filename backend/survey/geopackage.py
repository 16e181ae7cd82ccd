"""Patches as a table of a GeoPackage."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyogrio
import shapely

from ..arrays import Array
from ..imagery.grid import Grid
from ..inference.layers import CLEARING, VEGETATION, Layer
from .patches import Patch

_BATCH = 20_000
_SEEN_CLEARED = "last_seen_standing", "first_seen_cleared"
_SEEN_COVERED = "last_seen_open", "first_seen_covered"


def write_patches(
    path: Path, layer: Layer, patches: Iterator[Patch], grid: Grid, labels: Sequence[str]
) -> int:
    """The table is made even where it has no rows. `labels` name the dates. Returns the count."""
    written = 0
    while (batch := list(islice(patches, _BATCH))) or not written:
        pixels = np.array([patch.pixels for patch in batch], float)
        texts = {"kind": layer.kind, "date_from": layer.labels[0], "date_to": layer.labels[-1]}
        columns = {
            **{name: np.full(len(batch), text, object) for name, text in texts.items()},
            "hectares": pixels * grid.hectares(1),
            "confidence": np.round([patch.confidence_sum for patch in batch] / pixels / 100, 3),
        }
        if layer.kind != VEGETATION:
            last, first = _SEEN_CLEARED if layer.kind == CLEARING else _SEEN_COVERED
            columns[last] = np.array([labels[patch.since] for patch in batch], object)
            columns[first] = columns["date_to"]
        outlines = np.array([patch.outline for patch in batch], object)
        write_table(path, layer.name, outlines, columns, grid, append=written > 0)
        written += len(batch)
        if len(batch) < _BATCH:
            break
    return written


def write_table(
    path: Path,
    name: str,
    outlines: Array,
    columns: dict[str, Array],
    grid: Grid,
    append: bool = False,
    shape: str = "Polygon",
) -> None:
    """`outlines` are in the grid's pixels."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that there is no CRS
        pyogrio.raw.write(
            path,
            shapely.to_wkb(grid.from_pixels(outlines)),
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
