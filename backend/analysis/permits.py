"""Clearing, split by whether a permit covers its place and its time, and by a cut-off date."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import shapely

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..contract.events import Emit, Progress
from ..contract.jobs import Permits, PermitsJob
from ..contract.kinds import CLEARING
from ..contract.messages import Message
from ..contract.results.analysis import PermitsResult
from ..imagery.area import in_pixels
from ..imagery.grid import Grid
from ..io.datasets import file_name
from ..io.dates import typed_date
from ..io.vectors import Shapes, read_features
from .export import write_tables
from .features import FeatureTable, concatenate
from .permit_dates import EARLIEST, LATEST, permit_dates, whole_day
from .totals import Totals

# The values of the column `status`.
PERMITTED = "permitted"
OUTSIDE_DATES = "outside the dates"
OUTSIDE_BOUNDARY = "outside the boundary"
# The values of the column `cut_off`.
BEFORE, STRADDLES, AFTER = "before", "straddles", "after"

# A year or a day, with the number that tells apart two images of one date.
_DATED_LABEL = re.compile(r"(?P<date>\d{4}(-\d\d-\d\d)?)( \(\d+\))?")


def run_permits(job: PermitsJob, emit: Emit) -> PermitsResult:
    if job.permits is None and job.cut_off is None:
        raise CoppiceError("nothing_to_check")
    totals = Totals.of(job.result, job.forest, emit)
    emit(Progress(0.3, Message("checking_permits")))
    table = permit_table(totals, job.permits, job.cut_off)
    emit(Progress(0.7, Message("checking_permits")))
    files = write_tables(Path(job.out), "clearing", table, totals.result.grid, job.overwrite)
    return PermitsResult(files.geopackage, files.csv, files.xlsx, _by_status(table), totals.layers)


def permit_table(totals: Totals, permits: Permits | None, cut_off: str | None) -> FeatureTable:
    """The clearing that counts. Permits add `status` and `straddles_permit`; a date, `cut_off`."""
    cleared = totals.patches(CLEARING)
    if cleared is None:
        raise CoppiceError("one_date")
    if permits:
        cleared = _split_by_permits(cleared, permits, totals.result.grid)
    if cut_off:
        cleared = _with_cut_off(cleared, cut_off)
    return totals.with_hectares(cleared)


def hectares_where(table: FeatureTable, column: str, value: str) -> float:
    """The hectares of a permit table's rows that have this value."""
    return float(table.columns["hectares"][table.columns[column] == value].sum())


def _by_status(table: FeatureTable) -> dict[str, float]:
    """Hectares. What straddles a permit's date is also counted as permitted."""
    hectares = {}
    if "status" in table.columns:
        for status in (PERMITTED, OUTSIDE_DATES, OUTSIDE_BOUNDARY):
            hectares[status] = hectares_where(table, "status", status)
        hectares["straddles a permit's date"] = hectares_where(table, "straddles_permit", "yes")
    if "cut_off" in table.columns:
        for side in (BEFORE, STRADDLES, AFTER):
            hectares[f"{side} the cut-off"] = hectares_where(table, "cut_off", side)
    return {name: round(area, 6) for name, area in hectares.items()}


def _split_by_permits(cleared: FeatureTable, permits: Permits, grid: Grid) -> FeatureTable:
    """Where permits overlap, ground takes the best status that any of them gives it."""
    features = read_features(permits.source)
    boundaries = _boundaries(features, permits, grid)
    starts, ends = permit_dates(features.fields, len(boundaries), permits)
    is_dated = (starts != EARLIEST).any() or (ends != LATEST).any()

    parts = []
    remaining = cleared
    for status, straddles in ((PERMITTED, "no"), (PERMITTED, "yes"), (OUTSIDE_DATES, "no")):
        permit_rows, rows = remaining.index.query(boundaries, "intersects")
        if is_dated and status == PERMITTED:
            earliest, latest = _felling_days(remaining)
            start, end = starts[permit_rows], ends[permit_rows]
            if straddles == "no":  # the permit ran on all the days on which it may have been cut
                in_time = (earliest[rows] >= start) & (latest[rows] <= end)
            else:  # on some of them
                in_time = (latest[rows] >= start) & (earliest[rows] <= end)
            permit_rows, rows = permit_rows[in_time], rows[in_time]
        inside, remaining = remaining.split_by_pairs(boundaries, permit_rows, rows)
        parts.append(inside.with_constants(status=status, straddles_permit=straddles))
    parts.append(remaining.with_constants(status=OUTSIDE_BOUNDARY, straddles_permit="no"))
    return concatenate(parts)


def _boundaries(features: Shapes, permits: Permits, grid: Grid) -> Array:
    """Each permit's polygon, grown by the tolerance. A point or a line permits nothing."""
    outlines = in_pixels(features, grid, grid.crs)
    is_polygon = shapely.area(outlines) > 0
    if not is_polygon.any():
        raise CoppiceError("area_has_no_polygons", name=file_name(permits.source))
    outlines[~is_polygon] = shapely.Polygon()
    pixels = 1 if permits.tolerance is None else permits.tolerance / grid.resolution
    return np.asarray(shapely.buffer(outlines, pixels, join_style="mitre", mitre_limit=1.5))


def _with_cut_off(cleared: FeatureTable, cut_off: str) -> FeatureTable:
    day = whole_day(typed_date(cut_off), at_end=True)
    earliest, latest = _felling_days(cleared)
    sides = np.select([latest <= day, earliest > day], [BEFORE, AFTER], STRADDLES)
    return FeatureTable(cleared.outlines, cleared.columns | {"cut_off": sides.astype(object)})


def _felling_days(cleared: FeatureTable) -> tuple[Array, Array]:
    """The earliest and the latest day on which each patch may have been cut."""
    earliest = [_day_of(label, at_end=False) for label in cleared.columns["last_seen"]]
    latest = [_day_of(label, at_end=True) for label in cleared.columns["first_seen"]]
    return np.array(earliest, object), np.array(latest, object)


def _day_of(label: str, at_end: bool) -> str:
    match = _DATED_LABEL.fullmatch(label)
    if not match:
        raise CoppiceError("result_undated", name=label)
    return whole_day(match["date"], at_end)
