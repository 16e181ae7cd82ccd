"""What was not assessed, and how accurate the rest is."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..analysis.estimation.estimate import run_estimate
from ..contract.events import Emit, Event, Notice
from ..contract.jobs import EstimateJob
from ..contract.messages.language import numeral, say
from ..io.datasets import file_name
from .document import Block, Section, headings, paragraph, period, section, table
from .subject import Subject


def not_assessed(subject: Subject) -> Iterator[Section]:
    rows = []
    for entry in subject.periods:
        missed, hidden = entry["not_assessed_hectares"], entry["obscured_hectares"]
        sizes = [entry["assessed_hectares"], hidden, max(missed - hidden, 0), missed]
        if missed:
            rows.append([period(entry["dates"]), *subject.figures(sizes)])
    header = headings("period", "assessed", "obscured", "no_imagery", "not_assessed")
    blocks = [paragraph(say("report_unseen_key" if rows else "report_all_assessed"))]
    blocks += [table(header, rows, range(1, 5))] if rows else []
    least = subject.result.summary["min_area_hectares"]
    blocks.append(paragraph(say("report_too_small", hectares=least)))
    yield section(say("report_unseen"), blocks)


def accuracy(subject: Subject, emit: Emit) -> Iterator[Section]:
    blocks = [block for job in subject.job.estimates for block in _estimate(subject, job, emit)]
    words = paragraph(say("report_accuracy_key"), "small")
    blocks.append(words if blocks else paragraph(say("report_accuracy_unmeasured")))
    yield section(say("report_accuracy"), blocks)


def _estimate(subject: Subject, job: EstimateJob, emit: Emit) -> Iterator[Block]:
    warnings = []

    def keep_warnings(event: Event) -> None:
        """Whoever reads the interval must also read why it may be too narrow."""
        if isinstance(event, Notice):
            warnings.append(paragraph(say(event.message.id, **event.message.args), "small"))
        emit(event)

    estimate = run_estimate(job, keep_warnings)
    title, names = _names(subject, job)
    rows = [
        [
            names.get(row["value"], str(row["value"])),
            str(row["points"]),
            *subject.figures([row["mapped_hectares"], row["hectares"]]),
            f"± {subject.figure(row['ci95'])}",
            *(_percent(row, name) for name in ("users", "producers")),
        ]
        for row in estimate["classes"]
    ]
    overall, name = _percent(estimate, "overall"), file_name(job.points)
    yield paragraph(title, "strong")
    yield paragraph(
        say("report_accuracy_overall", count=estimate["points"], name=name, overall=overall)
    )
    header = headings("class", "points", "mapped", "adjusted", "interval", "users", "producers")
    yield table(header, rows, range(1, 7))
    yield from warnings


def _names(subject: Subject, job: EstimateJob) -> tuple[str, dict[Any, str]]:
    """Of the map and of its classes, which are known where it is one of the result's own."""
    for entry in subject.result.summary["layers"]:
        if (subject.result.folder / entry["path"]).resolve() == Path(job.map).resolve():
            kind = say(entry["kind"])
            names = {1: f"{kind} (1)", 0: f"{say('report_other_ground')} (0)"}
            return f"{kind}, {period(entry['dates'])}", names
    return file_name(job.map), {}


def _percent(figures: dict[str, Any], whose: str) -> str:
    share, interval = figures[f"{whose}_accuracy"], figures[f"{whose}_ci95"]
    if share is None:
        return say("report_unknown")
    return f"{numeral(share, '.1%')} ± {numeral(interval, '.1%')}"
