"""Clearing, split by whether a permit covers its place and its time."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..arrays import Array
from ..change.periods import CLEARING
from ..contract.errors import CoppiceError
from ..contract.events import Emit, Progress
from ..contract.jobs import NO_FIELD, Permits, PermitsJob
from ..contract.messages import Message
from ..io.datasets import file_name
from ..io.dates import typed_date
from ..io.tables import write_tables
from ..io.vectors import read_features
from .patch_table import Patches, joined
from .totals import Totals

# MERGED When each permit starts and ends, from its fields as people fill them in.

EARLIEST, LATEST = "0000", "9999"  # they sort as ISO dates do
_START = re.compile(r"start|begin|(^|_)from|validfrom|issue|grant|approv", re.I)
_END = re.compile(r"(^|_)(end|to)($|_|date)|validto|until|expir", re.I)
_YEAR_FIRST = re.compile(
    r"(\d{4})(?:[-/.]?(\d\d)[-/.]?(\d\d)|[-/.](\d\d?)[-/.](\d\d?))?(?:[T ].*)?"
)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?: .*)?")


def permit_dates(
    fields: dict[str, Array], count: int, permits: Permits, name: str
) -> tuple[Array, Array]:
    """Each one's first and last day. An empty date leaves that end open."""
    texts = {field: [_text(value) for value in values.tolist()] for field, values in fields.items()}
    chosen = _choose_fields(texts, permits, name)
    day_first = _is_day_first(text for field in chosen if field for text in texts[field])

    def days(field: str | None, at_end: bool) -> Array:
        try:
            return np.array(
                [_day(t, at_end, day_first) for t in (texts[field] if field else [""] * count)],
                object,
            )
        except ValueError as error:
            raise CoppiceError(
                "unclear_permit_date", name=name, field=field, value=str(error)
            ) from None

    starts, ends = days(chosen[0], False), days(chosen[1], True)
    if (backwards := np.flatnonzero(starts > ends)).size:
        raise CoppiceError("permit_ends_first", name=name, row=int(backwards[0]) + 1)
    return starts, ends


def whole_day(date: str, at_end: bool) -> str:
    """A year alone may mean any of its days."""
    return f"{date}{'-12-31' if at_end else '-01-01'}"[:10]


def _choose_fields(texts: dict[str, list[str]], permits: Permits, name: str) -> list[str | None]:
    """Dates that went unused would pass late felling as permitted, so doubt is a refusal."""
    given = [permits.start_field, permits.end_field]
    for field in given:
        if field not in (None, NO_FIELD, *texts):
            raise CoppiceError("no_such_field", name=name, field=field, fields=", ".join(texts))
    dated = [field for field, values in texts.items() if any(map(_looks_like_a_day, values))]
    chosen = []
    for field, pattern in zip(given, (_START, _END), strict=True):
        named = [
            f
            for f in texts
            if pattern.search(f)
            and f not in given
            and any(re.search(r"\d{4}", t) for t in texts[f])
        ]
        if field is None and len(named) > 1:
            raise CoppiceError("choose_permit_dates", name=name, fields=", ".join(named))
        chosen.append(field or next(iter(named), None))
    if None in chosen and (unused := [field for field in dated if field not in chosen]):
        raise CoppiceError("choose_permit_dates", name=name, fields=", ".join(unused))
    return [None if field == NO_FIELD else field for field in chosen]


def _text(value: object) -> str:
    return "" if value is None or value != value else str(value).strip().removesuffix(".0")


def _looks_like_a_day(text: str) -> bool:
    return bool(
        _YEAR_LAST.fullmatch(text) or re.match(r"(19|20)\d\d([-/.]?)[01]\d\2[0-3]\d($|[T ])", text)
    )


def _is_day_first(texts: Iterable[str]) -> bool | None:
    """None where the dates don't tell, or tell both."""
    found = [match for text in texts if (match := _YEAR_LAST.fullmatch(text))]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in found)
    month_first = any(int(match[3]) > 12 for match in found)
    return day_first if day_first != month_first else None


def _day(text: str, at_end: bool, day_first: bool | None) -> str:
    if not text:
        return LATEST if at_end else EARLIEST
    if match := _YEAR_FIRST.fullmatch(text):
        parts = [int(part) for part in match.groups() if part]
    elif (match := _YEAR_LAST.fullmatch(text)) and (
        day_first is not None or int(match[1]) == int(match[3])
    ):
        parts = [int(match[index]) for index in ((4, 3, 1) if day_first else (4, 1, 3))]
    else:
        raise ValueError(text)
    try:
        return (
            whole_day(str(parts[0]), at_end)
            if len(parts) == 1
            else datetime.date(*parts).isoformat()
        )
    except ValueError:
        raise ValueError(text) from None


# MERGED Clearing, split by whether a permit covers its place and its time.

PERMITTED, OUTSIDE_DATES, OUTSIDE_BOUNDARY = (
    "permitted",
    "outside the dates",
    "outside the boundary",
)
BEFORE, STRADDLES, AFTER = "before", "straddles", "after"


def run_permits(job: PermitsJob, emit: Emit) -> dict[str, Any]:
    if job.permits is None and job.cut_off is None:
        raise CoppiceError("nothing_to_check")
    ledger = Totals.of(job.result, job.forest, emit)
    emit(Progress(0.3, Message("checking_permits")))
    table = permit_table(ledger, job.permits, job.cut_off)
    emit(Progress(0.7, Message("checking_permits")))
    files = write_tables(Path(job.out), "clearing", table, ledger.result.grid, job.overwrite)
    return {**files, "totals": permit_totals(table), "layers": ledger.totals()}


def permit_table(ledger: Totals, permits: Permits | None, cut_off: str | None) -> Patches:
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


def _by_permit(ledger: Totals, cleared: Patches, permits: Permits) -> Patches:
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
