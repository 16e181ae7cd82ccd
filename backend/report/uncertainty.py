"""The sections on what was not assessed, and on how accurate the rest is."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ..analysis.estimation.estimate import run_estimate
from ..contract.events import Emit, Event, Notice
from ..contract.jobs import EstimateJob
from ..contract.messages.language import numeral, say
from ..contract.results.account import NO_DATA, OBSCURED, OUT_OF_LEAF, reasons
from ..contract.results.estimation import ClassEstimate
from ..contract.results.report import Block, Section
from ..io.datasets import file_name
from .context import ReportContext
from .document import headings, paragraph, period, section, table


def not_assessed(context: ReportContext) -> Section:
    missed = [layer for layer in context.periods if layer.not_assessed_hectares]
    columns = {OBSCURED: "obscured", OUT_OF_LEAF: "out_of_leaf", NO_DATA: "no_imagery"}
    if not any(layer.out_of_leaf_hectares for layer in missed):
        del columns[OUT_OF_LEAF]
    rows = []
    for layer in missed:
        by_reason = [reasons(layer).get(reason, 0) for reason in columns]
        areas = [layer.assessed_hectares, *by_reason, layer.not_assessed_hectares]
        rows.append([period(layer.dates), *context.format_areas(areas)])
    if rows:
        header = headings("period", "assessed", *columns.values(), "not_assessed")
        blocks = [paragraph(say("report_unseen_key")), table(header, rows, range(1, len(header)))]
    else:
        blocks = [paragraph(say("report_all_assessed"))]
    smallest = context.result.summary.min_area_hectares
    blocks.append(paragraph(say("report_too_small", hectares=smallest)))
    return section(say("report_unseen"), blocks)


def accuracy(context: ReportContext, emit: Emit) -> Section:
    """Runs each of the job's estimates. With none, it says that accuracy was not measured."""
    blocks: list[Block] = []
    for job in context.job.estimates:
        blocks += _estimate(context, job, emit)
    if blocks:
        blocks.append(paragraph(say("report_accuracy_key"), "small"))
    else:
        blocks.append(paragraph(say("report_accuracy_unmeasured")))
    return section(say("report_accuracy"), blocks)


def _estimate(context: ReportContext, job: EstimateJob, emit: Emit) -> Iterator[Block]:
    warnings = []

    def keep_warnings(event: Event) -> None:
        """Whoever reads the interval must also read why it may be too narrow."""
        if isinstance(event, Notice):
            warnings.append(paragraph(say(event.message.id, **event.message.args), "small"))
        emit(event)

    estimate = run_estimate(job, keep_warnings)
    title, class_names = _names(context, job)
    yield paragraph(title, "strong")

    overall = _percent(estimate.overall_accuracy, estimate.overall_ci95)
    name = file_name(job.points)
    yield paragraph(
        say("report_accuracy_overall", count=estimate.points, name=name, overall=overall)
    )

    header = headings("class", "points", "mapped", "adjusted", "interval", "users", "producers")
    rows = [_class_row(context, row, class_names) for row in estimate.classes]
    yield table(header, rows, range(1, 7))
    yield from warnings


def _names(context: ReportContext, job: EstimateJob) -> tuple[str, dict[int, str]]:
    """The map's title, and its classes' names, which are known if it is one of the result's."""
    path = Path(job.map).resolve()
    for layer in context.result.summary.layers:
        if context.result.path_of(layer).resolve() == path:
            kind = say(layer.kind)
            class_names = {1: f"{kind} (1)", 0: f"{say('report_other_ground')} (0)"}
            return f"{kind}, {period(layer.dates)}", class_names
    return file_name(job.map), {}


def _class_row(context: ReportContext, row: ClassEstimate, names: dict[int, str]) -> list[str]:
    return [
        names.get(row.value, str(row.value)),
        str(row.points),
        context.format_area(row.mapped_hectares),
        context.format_area(row.hectares),
        f"± {context.format_area(row.ci95)}",
        _percent(row.users_accuracy, row.users_ci95),
        _percent(row.producers_accuracy, row.producers_ci95),
    ]


def _percent(share: float | None, half_width: float | None) -> str:
    if share is None or half_width is None:
        return say("report_unknown")
    return f"{numeral(share, '.1%')} ± {numeral(half_width, '.1%')}"
