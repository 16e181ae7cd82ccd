"""Clearing set against the permits and the cut-off date."""

from __future__ import annotations

from collections.abc import Iterator

from ..analysis import permits as by
from ..analysis.patch_table import Patches
from ..contract.messages.language import say
from ..io.datasets import file_name
from .document import Block, Section, distance, headings, paragraph, period, section, table
from .subject import Subject

_STATUSES = {
    by.PERMITTED: "report_permitted",
    by.OUTSIDE_DATES: "report_outside_dates",
    by.OUTSIDE_BOUNDARY: "report_outside_boundary",
}
_SIDES = {side: f"report_{side}_cut_off" for side in (by.BEFORE, by.STRADDLES, by.AFTER)}


def permits(subject: Subject) -> Iterator[Section]:
    job = subject.job
    if not (job.permits or job.cut_off):
        return
    cleared = by.permit_table(subject.ledger, job.permits, job.cut_off)
    if job.permits:
        metres = job.permits.tolerance
        tolerance = distance(subject.result.grid.resolution if metres is None else metres)
        words = say("report_permits_key", name=file_name(job.permits.source), tolerance=tolerance)
        blocks = [paragraph(words, "small"), _split(subject, cleared, "status", _STATUSES)]
        if unsure := _hectares(cleared, "straddles_permit", "yes"):
            blocks.append(paragraph(say("report_straddles", hectares=subject.figure(unsure))))
        yield section(say("report_permits"), blocks)
    if job.cut_off:
        heading = say("report_cut_off", date=job.cut_off)
        words = say("report_cut_off_key", period=period(subject.dates))
        blocks = [paragraph(words, "small"), _split(subject, cleared, "cut_off", _SIDES)]
        yield section(heading, blocks)


def _split(subject: Subject, cleared: Patches, column: str, labels: dict[str, str]) -> Block:
    if not cleared and not subject.is_assessed:
        return paragraph(say("report_nothing_assessed"))
    rows = [
        [say(label), subject.figure(_hectares(cleared, column, value))]
        for value, label in labels.items()
    ]
    rows.append([say("report_total"), subject.figure(subject.hectares_of(cleared.outlines))])
    return table([say("clearing"), *headings("hectares")], rows, range(1, 2), total=True)


def _hectares(cleared: Patches, column: str, value: str) -> float:
    return float(cleared.columns["hectares"][cleared.columns[column] == value].sum())
