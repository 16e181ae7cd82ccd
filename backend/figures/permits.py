"""Clearing, split by whether a permit covers its place and its time."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..arrays import Array
from ..errors import CoppiceError
from ..events import Emit, Progress
from ..imagery.datasets import file_name
from ..imagery.dates import typed_date
from ..imagery.vectors import read_features
from ..inference.layers import CLEARING
from ..jobs import Permits, PermitsJob
from ..messages import Message
from .ledger import Ledger
from .patch_table import Patches, joined
from .permit_dates import EARLIEST, LATEST, permit_dates, whole_day
from .tables import write_tables

PERMITTED, OUTSIDE_DATES, OUTSIDE_BOUNDARY = (
    "permitted",
    "outside the dates",
    "outside the boundary",
)
BEFORE, STRADDLES, AFTER = "before", "straddles", "after"


def run_permits(job: PermitsJob, emit: Emit) -> dict[str, Any]:
    if job.permits is None and job.cut_off is None:
        raise CoppiceError("nothing_to_check")
    ledger = Ledger.of(job.result, job.forest, emit)
    emit(Progress(0.3, Message("checking_permits")))
    table = permit_table(ledger, job.permits, job.cut_off)
    emit(Progress(0.7, Message("checking_permits")))
    files = write_tables(Path(job.out), "clearing", table, ledger.result.grid, job.overwrite)
    return {**files, "totals": permit_totals(table), "layers": ledger.totals()}


def permit_table(ledger: Ledger, permits: Permits | None, cut_off: str | None) -> Patches:
    """With permits it has `status` and `straddles_permit`, and with a cut-off, `cut_off`."""
    if (cleared := ledger.patches(CLEARING)) is None:
        raise CoppiceError("one_date")
    if permits:
        cleared = _by_permit(ledger, cleared, permits)
    if cut_off:
        day, (standing, gone) = whole_day(typed_date(cut_off), True), _span(cleared)
        sides = np.select([gone <= day, standing > day], [BEFORE, AFTER], STRADDLES).astype(object)
        cleared = Patches(cleared.outlines, cleared.columns | {"cut_off": sides})
    return Patches(cleared.outlines, ledger.columns(cleared))


def permit_totals(table: Patches) -> dict[str, float]:
    """Hectares. What straddles a permit's date is also counted as permitted."""
    columns, groups = table.columns, {}
    if "status" in columns:
        groups = {s: columns["status"] == s for s in (PERMITTED, OUTSIDE_DATES, OUTSIDE_BOUNDARY)}
        groups["straddles a permit's date"] = columns["straddles_permit"] == "yes"
    if "cut_off" in columns:
        groups |= {f"{s} the cut-off": columns["cut_off"] == s for s in (BEFORE, STRADDLES, AFTER)}
    return {name: round(float(columns["hectares"][rows].sum()), 6) for name, rows in groups.items()}


def _by_permit(ledger: Ledger, cleared: Patches, permits: Permits) -> Patches:
    name, grid = file_name(permits.source), ledger.result.grid
    features = read_features(permits.source)
    outlines = features.in_pixels(grid, grid.crs)
    if not (shapely.area(outlines) > 0).any():
        raise CoppiceError("area_has_no_polygons", name=name)
    tolerance = 1 if permits.tolerance is None else permits.tolerance / grid.resolution
    outlines = shapely.buffer(
        np.where(shapely.area(outlines) > 0, outlines, shapely.Polygon()),
        tolerance,
        join_style="mitre",
        mitre_limit=1.5,
    )
    starts, ends = permit_dates(features.fields, len(outlines), permits, name)
    is_dated = (starts != EARLIEST).any() or (ends != LATEST).any()

    parts = []
    for status, straddles in ((PERMITTED, "no"), (PERMITTED, "yes"), (OUTSIDE_DATES, "no")):
        by, rows = cleared.index.query(outlines, "intersects")
        if is_dated and status == PERMITTED:
            standing, gone = (days[rows] for days in _span(cleared))
            first, last = (gone, standing) if straddles == "yes" else (standing, gone)
            fits = (first >= starts[by]) & (last <= ends[by])
            by, rows = by[fits], rows[fits]
        inside, cleared = cleared.split_by_pairs(outlines, by, rows)
        parts.append(inside.marked(status=status, straddles_permit=straddles))
    return joined([*parts, cleared.marked(status=OUTSIDE_BOUNDARY, straddles_permit="no")])


def _span(cleared: Patches) -> tuple[Array, Array]:
    """The days between which each patch was cut."""

    def day(label: str, at_end: bool) -> str:
        if not (date := re.fullmatch(r"(\d{4}(-\d\d-\d\d)?)( \(\d+\))?", label)):
            raise CoppiceError("result_undated", name=label)
        return whole_day(date[1], at_end)

    standing, gone = (
        np.array([day(label, at_end) for label in cleared.columns[name]], object)
        for name, at_end in (("last_seen", False), ("first_seen", True))
    )
    return standing, gone
