"""The sections that give hectares: the findings, the way to them, the years and the permits."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..analysis.features import FeatureTable
from ..analysis.permits import (
    AFTER,
    BEFORE,
    OUTSIDE_BOUNDARY,
    OUTSIDE_DATES,
    PERMITTED,
    STRADDLES,
    hectares_where,
    permit_table,
)
from ..analysis.totals import Account
from ..contract.jobs import Permits
from ..contract.kinds import CHANGES, CLEARING, KINDS, VEGETATION
from ..contract.messages.language import say
from ..contract.results.analysis import LayerTotals
from ..contract.results.report import Block, Section
from ..contract.results.summary import Layer
from ..io.datasets import file_name
from ..outputs.charts import HEIGHT, WIDTH, bar_chart
from ..outputs.timeline import by_year
from .context import ReportContext
from .document import distance, headings, paragraph, period, section, table

_STATUS_LABELS = {
    PERMITTED: "report_permitted",
    OUTSIDE_DATES: "report_outside_dates",
    OUTSIDE_BOUNDARY: "report_outside_boundary",
}
_CUT_OFF_LABELS = {
    BEFORE: "report_before_cut_off",
    STRADDLES: "report_straddles_cut_off",
    AFTER: "report_after_cut_off",
}


def findings(context: ReportContext) -> Section:
    """The headline hectares, with all that a reader of the first page alone must know."""
    area = context.format_area(context.result.summary.area_hectares)
    blocks = [paragraph(say("report_scope", area=area, period=period(context.dates)))]
    by_kind = _accounts_by_kind(context)
    if not by_kind:
        only_date = context.periods[0]
        if only_date.assessed_hectares:
            blocks.append(_headline(context, VEGETATION, only_date.hectares))
        blocks.append(paragraph(say("report_one_date")))
    for kind, accounts in by_kind.items():
        counted = _summed(accounts).hectares
        if counted or context.is_assessed:
            blocks.append(_headline(context, kind, counted))
    if context.is_series:
        blocks.append(paragraph(say("report_summed", count=len(context.periods))))
    if by_kind:
        every_account = [account for accounts in by_kind.values() for account in accounts]
        blocks += _review_caveats(context, _summed(every_account))
    blocks += _imagery_caveats(context)
    return section(say("report_findings"), blocks)


def hectares(context: ReportContext) -> Section:
    """How the review and the definition of forest lead from what was mapped to what counts."""
    blocks = []
    for kind, accounts in _accounts_by_kind(context).items():
        blocks.append(paragraph(say(kind), "strong"))
        blocks.append(_account_table(context, accounts))
        if kind == CLEARING:
            blocks.append(paragraph(say("report_account_key"), "small"))
            blocks.append(_forest_rules(context, _summed(accounts)))
    blocks.append(paragraph(say(VEGETATION), "strong"))
    blocks.append(_vegetation_table(context, context.result.summary.of_kind(VEGETATION)))
    blocks.append(paragraph(say("report_vegetation_key"), "small"))
    return section(say("report_hectares"), blocks)


def over_time(context: ReportContext) -> Iterator[Section]:
    """The result's own chart of hectares by year, but of those that count. A series only."""
    if not context.is_series or not context.is_assessed:
        return
    counted = [
        replace(account.layer, hectares=account.totals.hectares)
        for account in context.totals.accounts
    ]
    dates = [context.scenes.image(label).date for label in context.dates]
    svg = bar_chart(by_year(counted, context.dates, dates))
    chart = context.pictures.add_chart(svg, WIDTH, HEIGHT, say("report_chart_caption"))
    yield section(say("report_over_time"), [chart])


def permits(context: ReportContext) -> Iterator[Section]:
    """Clearing set against the permits and against the cut-off date, if the job has them."""
    job = context.job
    if not (job.permits or job.cut_off):
        return
    cleared = permit_table(context.totals, job.permits, job.cut_off)
    if job.permits:
        yield section(say("report_permits"), _by_permit(context, job.permits, cleared))
    if job.cut_off:
        scope = paragraph(say("report_cut_off_key", period=period(context.dates)), "small")
        sides = _breakdown(context, cleared, "cut_off", _CUT_OFF_LABELS)
        yield section(say("report_cut_off", date=job.cut_off), [scope, sides])


def _accounts_by_kind(context: ReportContext) -> dict[str, list[Account]]:
    """The periods of each kind of change that is to be reported."""
    by_kind = {}
    for kind in CHANGES:
        accounts = [account for account in context.totals.accounts if account.layer.kind == kind]
        has_any = any(account.totals.mapped or account.totals.added for account in accounts)
        if accounts and (has_any or not KINDS[kind].is_minor):
            by_kind[kind] = accounts
    return by_kind


def _summed(accounts: Sequence[Account]) -> LayerTotals:
    """Their hectares added up, under the first one's name."""
    layers = [account.totals for account in accounts]
    rules = dict.fromkeys(rule for layer in layers for rule in layer.dropped)
    return replace(
        layers[0],
        hectares=sum(layer.hectares for layer in layers),
        mapped=sum(layer.mapped for layer in layers),
        accepted=sum(layer.accepted for layer in layers),
        rejected=sum(layer.rejected for layer in layers),
        added=sum(layer.added for layer in layers),
        unchecked=sum(layer.unchecked for layer in layers),
        dropped={rule: sum(layer.dropped.get(rule, 0) for layer in layers) for rule in rules},
    )


def _headline(context: ReportContext, kind: str, area: float) -> Block:
    text = say("report_headline", kind=say(kind), hectares=context.format_area(area))
    return paragraph(text, "strong")


def _review_caveats(context: ReportContext, totals: LayerTotals) -> Iterator[Block]:
    if totals.mapped:
        if not totals.unchecked:
            yield paragraph(say("report_reviewed_all"))
        elif totals.unchecked == totals.mapped:
            yield paragraph(say("report_reviewed_none"))
        else:
            mapped, unchecked = context.format_areas([totals.mapped, totals.unchecked])
            yield paragraph(say("report_reviewed_part", mapped=mapped, unchecked=unchecked))
    if totals.rejected or totals.added:
        rejected, added = context.format_areas([totals.rejected, totals.added])
        yield paragraph(say("report_corrected", rejected=rejected, added=added))
    if totals.total_dropped:
        yield paragraph(say("report_dropped", hectares=context.format_area(totals.total_dropped)))


def _imagery_caveats(context: ReportContext) -> Iterator[Block]:
    worst = max(context.periods, key=lambda layer: layer.not_assessed_hectares)
    not_assessed = worst.not_assessed_hectares
    if not context.is_assessed:
        yield paragraph(say("report_nothing_assessed"), "strong")
    elif not_assessed:
        message = "report_partly_assessed_series" if context.is_series else "report_partly_assessed"
        yield paragraph(say(message, hectares=context.format_area(not_assessed)))
    if not_assessed:
        why = context.why_not_assessed(worst)
        yield paragraph(say("report_why_not_assessed", period=period(worst.dates), reasons=why))
    if context.renderer is None:
        yield paragraph(say("report_no_pictures"))


def _account_table(context: ReportContext, accounts: Sequence[Account]) -> Block:
    """A row for each period of one kind, and their total if there are several."""
    rows = [(period(account.layer.dates), _account_areas([account])) for account in accounts]
    has_total = len(accounts) > 1
    if has_total:
        rows.append((say("report_total"), _account_areas(accounts)))
    header = headings("period", *rows[0][1])
    cells = [[name, *context.format_areas(areas.values())] for name, areas in rows]
    return table(header, cells, range(1, len(header)), has_total)


def _account_areas(accounts: Sequence[Account]) -> dict[str, float]:
    """One row's hectares, by the name of their column."""
    totals = _summed(accounts)
    areas = {
        "mapped": totals.mapped,
        "accepted": totals.accepted,
        "rejected": totals.rejected,
        "unchecked": totals.unchecked,
        "added": totals.added,
    }
    if totals.dropped:
        areas["dropped"] = totals.total_dropped
    is_assessed = any(account.layer.assessed_hectares for account in accounts)
    areas["counted"] = totals.hectares if totals.hectares or is_assessed else math.nan
    return areas


def _forest_rules(context: ReportContext, totals: LayerTotals) -> Block:
    if not totals.dropped:
        return paragraph(say("report_no_forest_rules"), "small")
    rows = []
    for rule, dropped in totals.dropped.items():
        value = getattr(context.job.forest, rule)
        if rule == "layer":
            value = file_name(value)
        rows.append([say(f"report_rule_{rule}", value=value), context.format_area(dropped)])
    return table(headings("rule", "rule_dropped"), rows, range(1, 2))


def _vegetation_table(context: ReportContext, layers: Sequence[Layer]) -> Block:
    rows = []
    for layer in layers:
        found = layer.hectares if layer.assessed_hectares else math.nan
        areas = context.format_areas([found, layer.not_assessed_hectares])
        rows.append([context.date_caption(layer.dates[0]), *areas])
    header = headings("date", "vegetation", "not_assessed")
    if any(layer.not_assessed_hectares for layer in layers):
        header += headings("reason")
        for row, layer in zip(rows, layers, strict=True):
            row.append(context.why_not_assessed(layer))
    return table(header, rows, range(1, 3))


def _by_permit(context: ReportContext, source: Permits, cleared: FeatureTable) -> Iterator[Block]:
    metres = context.result.grid.resolution if source.tolerance is None else source.tolerance
    scope = say("report_permits_key", name=file_name(source.source), tolerance=distance(metres))
    yield paragraph(scope, "small")
    yield _breakdown(context, cleared, "status", _STATUS_LABELS)
    if straddling := hectares_where(cleared, "straddles_permit", "yes"):
        yield paragraph(say("report_straddles", hectares=context.format_area(straddling)))


def _breakdown(
    context: ReportContext, cleared: FeatureTable, column: str, labels: dict[str, str]
) -> Block:
    """The hectares of clearing that have each value in a column. `labels` are message ids."""
    if not cleared and not context.is_assessed:
        return paragraph(say("report_nothing_assessed"))
    rows = [
        [say(label), context.format_area(hectares_where(cleared, column, value))]
        for value, label in labels.items()
    ]
    rows.append([say("report_total"), context.format_area(context.hectares_of(cleared.outlines))])
    return table([say(CLEARING), *headings("hectares")], rows, range(1, 2), total=True)
