"""Hectares for each stand and period. A pixel that a boundary cuts counts by its share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
from exactextract import exact_extract

from ..arrays import Array
from ..change.periods import CLEARING, GREEN_UP, REGROWTH, VEGETATION
from ..contract.errors import CoppiceError
from ..contract.events import Emit, Progress
from ..contract.jobs import Stands, StandsJob
from ..contract.messages import Message
from ..imagery.windows import box
from ..io.datasets import file_name
from ..io.tables import MOST_ROWS, with_free_names, write_tables
from ..io.vectors import Shapes, read_features
from .patch_table import Patches
from .result import Entry, Result
from .totals import Totals

_COLUMNS = {CLEARING: "cleared", REGROWTH: "regrown", GREEN_UP: "green_up"}
_ROUNDING = 0.01  # of a pixel; exactextract's shares are single precision
_BATCH = 500  # stands between two chances to cancel


def run_stands(job: StandsJob, emit: Emit) -> dict[str, Any]:
    ledger = Totals.of(job.result, job.forest, emit)
    stands = read_stands(job.stands, ledger.result)
    table = stand_table(
        ledger, stands, lambda done: emit(Progress(0.9 * done, Message("measuring_stands")))
    )
    files = write_tables(Path(job.out), "stands", table, ledger.result.grid, job.overwrite)
    return {**files, "stands": len(stands), "layers": ledger.totals()}


def open_stands(stands: Stands) -> Shapes:
    name, features = file_name(stands.source), read_features(stands.source)
    dimensions = set(
        shapely.get_dimensions(features.geometries[~shapely.is_empty(features.geometries)])
    )
    if 1 in dimensions or not dimensions:
        raise CoppiceError("not_stands", name=name)
    if 0 in dimensions and stands.radius is None:
        raise CoppiceError("plots_need_radius", name=name)
    return features


def read_stands(stands: Stands, result: Result) -> Patches:
    """With the user's own attributes. One with no shape stays, as a row with no figures."""
    name, grid, features = file_name(stands.source), result.grid, open_stands(stands)
    outlines = features.in_pixels(grid, grid.crs)
    points = shapely.get_dimensions(outlines) == 0
    outlines[points] = shapely.buffer(
        outlines[points], (stands.radius or 0) / grid.resolution, quad_segs=64
    )
    if not shapely.intersects(outlines, box(grid.window)).any():
        raise CoppiceError("area_off_image", name=name)
    if len(outlines) * max(len(result.entries(CLEARING)), 1) > MOST_ROWS:
        raise CoppiceError("too_many_rows", limit=MOST_ROWS)
    return Patches(outlines, features.fields)


def stand_table(ledger: Totals, stands: Patches, on_progress: Callable[[float], None]) -> Patches:
    """A row for each stand and period, or for each stand if there is one date.

    `stand` is its place in the user's layer, from 1. A figure is NaN, and not 0, where none of the
    stand was assessed. Percentages are of the whole stand.
    """
    result = ledger.result
    dates, periods = result.entries(VEGETATION), result.entries(CLEARING)
    found, assessed = _zonal(result, [*dates, *periods], stands, on_progress)
    whole = np.nan_to_num(shapely.area(stands.outlines))
    assessed = np.where(whole - assessed < _ROUNDING, whole, assessed)
    cover = np.where(assessed > 0, found, np.nan)

    def figures(number: int) -> dict[str, Array]:
        if not periods:
            return {"vegetation": cover[0], "not_assessed": whole - assessed[0]}
        seen = assessed[len(dates) + number]
        changes = {column: np.zeros(len(stands)) for column in _COLUMNS.values()}
        for account in ledger.accounts:
            if account.entry["dates"] == periods[number]["dates"]:
                changes[_COLUMNS[account.entry["kind"]]] = _overlap(stands, account.counted)
        return {
            "vegetation_before": cover[number],
            "vegetation": cover[number + 1],
            **{name: np.where((seen > 0) | (n > 0), n, np.nan) for name, n in changes.items()},
            "not_assessed": whole - seen,
        }

    each = [figures(number) for number in range(len(periods) or 1)]
    rows = np.repeat(np.arange(len(stands)), len(each))
    spans = np.array([(e["dates"][0], e["dates"][-1]) for e in periods or dates], object)
    columns = {
        "stand": rows + 1,
        **dict(zip(("date_from", "date_to"), np.tile(spans.T, len(stands)), strict=True)),
    }
    columns["stand_ha"] = np.round(whole[rows] * result.grid.hectares(1), 6)
    for name in each[0]:
        pixels = np.stack([period[name] for period in each], 1).ravel().clip(0)
        columns[f"{name}_ha"] = np.round(pixels * result.grid.hectares(1), 6)
        columns[f"{name}_percent"] = np.round(
            100 * pixels / np.where(whole > 0, whole, np.nan)[rows], 2
        )
    theirs = stands.take(rows)
    return Patches(theirs.outlines, with_free_names(theirs.columns, columns) | columns)


def _zonal(
    result: Result, entries: list[Entry], stands: Patches, on_progress: Callable[[float], None]
) -> tuple[Array, Array]:
    """[layers, stands], twice: the pixels that are 1, and those that are assessed."""
    rows = stands.index.query(box(result.grid.window), "intersects")  # near ones come together
    inside = Patches(stands.outlines[rows], {"row": rows}).split(
        np.array([box(result.grid.window)])
    )[0]
    rows, placed = inside.columns["row"], result.grid.from_pixels(inside.outlines)
    features = [
        {"type": "Feature", "geometry": shapely.geometry.mapping(shape)} for shape in placed
    ]
    counts = np.zeros((2, len(entries), len(stands)))
    for number, entry in enumerate(entries):
        with rasterio.open(result.folder / entry["path"]) as file:
            for start in range(0, len(rows), _BATCH):
                on_progress((number + start / len(rows)) / len(entries))
                batch = exact_extract(
                    file,
                    features[start : start + _BATCH],
                    ["sum", "count"],
                    max_cells_in_memory=2**22,
                )
                sums = [(row["properties"]["sum"], row["properties"]["count"]) for row in batch]
                counts[:, number, rows[start : start + _BATCH]] = np.transpose(sums)
    return counts[0], counts[1]


def _overlap(stands: Patches, patches: Patches) -> Array:
    """Patches follow the pixels' edges, so this is their share too, with the review's changes."""
    owners, rows = patches.index.query(stands.outlines, "intersects")
    outlines = patches.outlines[rows]
    shapely.prepare(stands.outlines)
    cut = ~shapely.covers(stands.outlines[owners], outlines)
    outlines[cut] = shapely.intersection(stands.outlines[owners[cut]], outlines[cut])
    return np.bincount(owners, shapely.area(outlines), len(stands))
