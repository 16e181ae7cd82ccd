"""The stands in a report: their names, one table of them all, and a sheet for each."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ..analysis.features import FeatureTable, concatenate
from ..analysis.pairs import scenes_around
from ..analysis.result import GriddedResult
from ..analysis.stands import read_stands, stand_table
from ..arrays import Array
from ..contract.errors import CoppiceError
from ..contract.jobs import ReportJob
from ..contract.kinds import CHANGES, GREEN_UP, KINDS
from ..contract.messages.language import say
from ..contract.results.account import ADJUSTMENTS, SIGNS, line_names
from ..contract.results.report import Block, Section
from ..contract.review import ACCEPTED, UNCHECKED
from ..imagery.windows import box
from ..io.datasets import file_name
from ..io.tables import is_missing
from .account import account_key
from .close_ups import close_up, day_of_verdict
from .context import ReportContext
from .document import headings, paragraph, period, section, signature, table

MOST_LISTED = 1000  # about 25 pages
MOST_SHEETS = 500
_MOST_VERDICTS = 8  # on a sheet
# Fields that sound like a stand's name, in order of preference.
_NAME_PATTERNS = (
    r"(^|_)name?($|_)",
    r"stand|parcel|compart|plot|label",
    r"(^|_)(id|no|nr|code)($|_)",
)
_SPAN_COLUMNS = "span_opening", "span_closing", "span_not_assessed"

StandAreas = dict[str, Array]  # hectares as [stands, periods], by the name of their column


def named_stands(job: ReportJob, result: GriddedResult) -> FeatureTable | None:
    """The job's stands, with the one column `name`, which is empty where a stand has none."""
    if job.stands is None:
        if job.sheets:
            raise CoppiceError("sheets_need_stands")
        return None
    stands = read_stands(job.stands, result)
    if job.sheets and len(stands) > MOST_SHEETS:
        raise CoppiceError("too_many_sheets", count=len(stands), limit=MOST_SHEETS)
    if job.name_field and job.name_field not in stands.columns:
        name, fields = file_name(job.stands.source), ", ".join(stands.columns)
        raise CoppiceError("no_such_field", name=name, field=job.name_field, fields=fields)
    field = job.name_field or _guess_name_field(stands)
    names = _texts(stands.columns[field]) if field else [""] * len(stands)
    return FeatureTable(stands.outlines, {"name": np.array(names, object)})


def measure_stands(context: ReportContext) -> StandAreas:
    """The hectares that the stands job would give, in the columns that the report shows."""
    if context.stands is None:
        return {}
    columns = stand_table(context.totals, context.stands, lambda _: context.on_progress()).columns
    names = ["stand", "vegetation"]
    if context.totals.accounts:
        for kind in (KINDS[name] for name in CHANGES):
            if not kind.is_minor or np.nansum(columns[f"{kind.column}_ha"]):
                names.append(kind.column)
    names.append("not_assessed")
    if context.totals.statements:
        names += ["opening", *ADJUSTMENTS, "closing"]
        names += [name for name in _SPAN_COLUMNS if context.is_series]
    shape = len(context.stands), len(context.periods)
    areas = {name: columns[f"{name}_ha"].reshape(shape) for name in names}
    # Pixels' shares are summed in single precision, which leaves a trace of a stand unassessed.
    not_assessed = areas["not_assessed"]
    not_assessed[not_assessed < context.result.grid.hectares(0.01)] = 0
    if context.totals.statements:
        areas["reason"] = columns["not_assessed_reason"].reshape(shape)
    return areas


def stand_list(context: ReportContext, areas: StandAreas) -> Iterator[Section]:
    """The table of stands, with their periods added up."""
    if context.stands is None:
        return
    totals = _span_totals(context, areas)
    # Where some must be left out, it is those with the least to report.
    main_column = _main_column(areas)
    most_first = np.argsort(
        -np.nan_to_num(_over_periods(main_column, areas[main_column])), kind="stable"
    )
    listed = np.sort(most_first[:MOST_LISTED])
    names = context.stands.columns["name"]
    rows = []
    for row in listed:
        cells = context.format_areas(values[row] for values in totals.values())
        rows.append([str(row + 1), names[row], *cells])

    if statements := context.totals.statements:
        keys = [say("report_stands_account"), account_key(statements)]
    else:
        keys = [say("report_stands_key", date=context.dates[-1])]
        keys += [say("report_stands_series")] * context.is_series
    blocks = [paragraph(key, "small") for key in keys]
    if len(listed) < len(names):
        text = say(f"report_stands_most_{main_column}", shown=len(listed), count=len(names))
        blocks.append(paragraph(text))
    header = headings("number", "name", *totals)
    blocks.append(table(header, rows, range(2, len(header))))
    yield section(say("report_stands"), blocks)


def stand_sheets(context: ReportContext, areas: StandAreas) -> Iterator[Section]:
    """A page for each stand, even where nothing was found."""
    if not context.job.sheets or context.stands is None:
        return
    all_rejected = _rejected(context)
    for row, outline in enumerate(context.stands.outlines):
        context.on_progress()
        own_areas = {name: values[row] for name, values in areas.items()}
        counted, rejected = _inside(context.changes, outline), _inside(all_rejected, outline)
        blocks = [
            *_sheet_finding(context, own_areas),
            *_sheet_figures(context, own_areas),
            *_sheet_pictures(context, outline, counted),
            *_sheet_review(context, [patches for patches in (counted, rejected) if patches]),
            signature("checked_by", "date", "signature"),
        ]
        name = context.stands.columns["name"][row]
        heading = say("report_named_sheet" if name else "report_sheet", number=row + 1, name=name)
        yield section(heading, blocks, new_page=True)


def _guess_name_field(stands: FeatureTable) -> str | None:
    """A field such as `stand_age` sounds right, but doesn't tell the stands apart."""
    distinctive = {
        field: values.dtype
        for field, values in stands.columns.items()
        if len(set(_texts(values))) > len(stands) / 2
    }
    text_fields = [field for field, dtype in distinctive.items() if dtype.kind == "O"]
    integer_fields = [field for field, dtype in distinctive.items() if dtype.kind in "iu"]
    for pattern in _NAME_PATTERNS:
        for field in text_fields + integer_fields:
            if re.search(pattern, field, re.I):
                return field
    return text_fields[0] if text_fields else None


def _texts(values: Array) -> list[str]:
    return ["" if is_missing(value) else str(value) for value in values.tolist()]


def _main_column(areas: StandAreas) -> str:
    """Clearing, or vegetation if there is one date."""
    return "cleared" if "cleared" in areas else "vegetation"


def _span_totals(context: ReportContext, areas: StandAreas) -> StandAreas:
    """One value for each stand, by the name of its heading."""
    statements = context.totals.statements
    if statements is None:
        return {name: _over_periods(name, values) for name, values in areas.items()}
    whole = _whole_span(areas)
    totals = {"stand": areas["stand"][:, 0]}
    for name in line_names(statements):
        totals[f"account_{name}"] = whole[name]
    if GREEN_UP in areas:
        totals[GREEN_UP] = whole[GREEN_UP]
    return totals | {"not_assessed": whole["not_assessed"]}


def _by_period(areas: StandAreas) -> StandAreas:
    """By the names of a `Statement`'s fields."""
    changes = {kind: areas.get(KINDS[kind].column, 0 * areas["stand"]) for kind in CHANGES}
    names = "opening", *ADJUSTMENTS, "closing", "not_assessed"
    return {name: areas[name] for name in names} | changes


def _whole_span(areas: StandAreas) -> StandAreas:
    """Like `_by_period`, without the last axis."""
    whole = {}
    for name, values in _by_period(areas).items():
        span = areas.get(f"span_{name}")
        whole[name] = _sum_if_assessed(values) if span is None else span[..., 0]
    return whole


def _sum_if_assessed(values: Array) -> Array:
    return np.where(np.isnan(values).all(axis=-1), np.nan, np.nansum(values, axis=-1))


def _over_periods(name: str, values: Array) -> Array:
    """One value for each stand: the last for a state, and the sum for a change."""
    if name in ("stand", "vegetation"):
        return values[:, -1]
    if name == "not_assessed":
        return np.asarray(values.max(axis=1))
    return _sum_if_assessed(values)


def _rejected(context: ReportContext) -> FeatureTable | None:
    tables = [
        account.reviewed.rejected.with_constants(kind=account.layer.kind)
        for account in context.totals.accounts
    ]
    return concatenate(tables) if tables else None


def _inside(patches: FeatureTable | None, outline: shapely.Geometry) -> FeatureTable | None:
    if patches is None:
        return None
    near = np.sort(patches.index.query(outline, "intersects"))
    return patches.take(near).clip(outline)


def _sheet_finding(context: ReportContext, areas: StandAreas) -> Iterator[Block]:
    column = _main_column(areas)
    found = float(np.nansum(areas[column]))
    if np.isnan(areas[column]).all():
        text = say("report_sheet_unseen")
    elif column == "cleared" and not found:
        is_partial = areas["not_assessed"].any()
        text = say("report_sheet_nil_in_part" if is_partial else "report_sheet_nil")
    else:
        text = say(f"report_sheet_{column}", hectares=context.format_area(found))
    yield paragraph(text, "strong")
    area = context.format_area(areas["stand"][0])
    yield paragraph(say("report_scope", area=area, period=period(context.dates)))


def _sheet_figures(context: ReportContext, areas: StandAreas) -> Iterator[Block]:
    """The stand's account, where the result has one: each period, and in a series their span."""
    if context.totals.statements is None:
        yield _sheet_periods(context, areas)
        return
    by_period = _by_period(areas)
    spans = [
        (period(layer.dates), {name: values[number] for name, values in by_period.items()})
        for number, layer in enumerate(context.periods)
    ]
    if context.is_series:
        spans.append((say("report_whole_span"), _whole_span(areas)))
    names = [name for name in (*SIGNS, "closing") if name not in ADJUSTMENTS or areas[name].any()]
    apart = [name for name in (GREEN_UP, "not_assessed") if name in areas]
    rows = []
    for label, values in spans:
        figures = [float(values[name]) for name in (*names, *apart)]
        rows.append([label, *context.format_areas(figures)])
    header = headings("period", *(f"account_{name}" for name in names), *apart)
    yield table(header, rows, range(1, len(header)), total=context.is_series)
    if why := dict.fromkeys(
        name for text in areas["reason"] for name in text.split(" or ") if name
    ):
        words = "; ".join(say(f"because_{name}") for name in why)
        yield paragraph(say("report_sheet_why", reasons=words), "small")


def _sheet_periods(context: ReportContext, areas: StandAreas) -> Block:
    names = [name for name in areas if name != "stand"]
    rows = []
    for number, layer in enumerate(context.periods):
        cells = context.format_areas(areas[name][number] for name in names)
        rows.append([period(layer.dates), *cells])
    return table(headings("period", *names), rows, range(1, len(names) + 1))


def _sheet_pictures(
    context: ReportContext, outline: shapely.Geometry, changes: FeatureTable | None
) -> Iterator[Block]:
    """The first and last clear scenes, and those on either side of the largest change."""
    if context.renderer is None:
        yield paragraph(say("report_no_pictures"))
        return
    if not outline.intersects(box(context.result.grid.window)):
        yield paragraph(say("report_sheet_off_image"))
        return
    dates = set(context.scenes.clearest_span())
    outlines = []
    caption = say("report_sheet_outline")
    if changes:
        dates.update(scenes_around(changes, changes.largest_first()[0], context.scenes))
        for kind in reversed(CHANGES):
            outlines.append((changes.where("kind", kind).outlines, KINDS[kind].colour))
        caption += " " + say("report_sheet_colours")
    in_order = sorted(dates, key=context.scenes.labels.index)
    yield from close_up(context, outline, in_order, outlines, caption, is_stand=True)


class _VerdictLine(NamedTuple):
    """Patches of which one person said the same on one day share a line of the sheet."""

    kind: str
    verdict: str
    reviewer: str
    day: str
    cause: str
    note: str


def _sheet_review(context: ReportContext, tables: Sequence[FeatureTable]) -> Iterator[Block]:
    """Who reviewed the stand and when, and their verdicts on the most ground."""
    hectares = _hectares_by_verdict(context, tables)
    decided = [line for line in hectares if line.verdict != UNCHECKED]
    if not decided:
        yield paragraph(say("report_sheet_unreviewed"))
        return
    decided.sort(key=lambda line: -hectares[line])

    days_by_reviewer = defaultdict(set)
    for line in decided:
        days_by_reviewer[line.reviewer or say("report_unnamed")].add(line.day)
    for reviewer, days in days_by_reviewer.items():
        yield paragraph(say("report_sheet_reviewer", reviewer=reviewer, time=period(sorted(days))))
    unchecked = sum(area for line, area in hectares.items() if line.verdict == UNCHECKED)
    if unchecked:
        yield paragraph(say("report_sheet_unchecked", hectares=context.format_area(unchecked)))

    rows = []
    for line in decided[:_MOST_VERDICTS]:
        verdict = say("report_accepted" if line.verdict == ACCEPTED else "report_rejected")
        area = context.format_area(hectares[line])
        rows.append([say(line.kind), verdict, line.reviewer, line.day, line.cause, line.note, area])
    header = headings("kind", "verdict", "reviewer", "date", "cause", "note", "hectares")
    yield table(header, rows, range(6, 7))
    if len(decided) > len(rows):
        yield paragraph(say("report_largest_of", shown=len(rows), count=len(decided)), "small")


def _hectares_by_verdict(
    context: ReportContext, tables: Sequence[FeatureTable]
) -> dict[_VerdictLine, float]:
    hectares: dict[_VerdictLine, float] = defaultdict(float)
    for patches in tables:
        columns = patches.columns
        for row, outline in enumerate(patches.outlines):
            line = _VerdictLine(
                kind=columns["kind"][row],
                verdict=columns["verdict"][row],
                reviewer=columns["reviewer"][row],
                day=day_of_verdict(columns["time"][row]),
                cause=columns["cause"][row],
                note=columns["note"][row],
            )
            hectares[line] += context.hectares_of(outline)
    return hectares
