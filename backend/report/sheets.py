"""A page for each stand, even where nothing was found."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import shapely

from ..analysis.patch_table import Patches, joined
from ..contract.jobs import ACCEPTED, UNCHECKED
from ..contract.messages.language import say
from ..imagery.windows import box
from ..outputs.charts import COLOURS
from .close_ups import close_up, dates_of, when
from .document import Block, Section, headings, paragraph, period, section, table
from .stands import StandFigures
from .subject import Subject

MOST_SHEETS = 500
_MOST_VERDICTS = 8


def sheets(subject: Subject, figures: StandFigures) -> Iterator[Section]:
    if not subject.job.sheets or subject.stands is None:
        return
    rejected = [a.reviewed.rejected.marked(kind=a.entry["kind"]) for a in subject.ledger.accounts]
    tables = [subject.changes, joined(rejected)] if subject.changes is not None else []
    for row, outline in enumerate(subject.stands.outlines):
        subject.on_progress()
        own = {name: values[row] for name, values in figures.items()}
        inside = [_inside(patches, outline) for patches in tables]
        blocks = [*_finding(subject, own), _periods(subject, own)]
        blocks += _pictures(subject, outline, inside[0] if inside else None)
        blocks += _review(subject, inside)
        blocks.append({"type": "signature", "labels": headings("checked_by", "date", "signature")})
        name = subject.stands.columns["name"][row]
        heading = say("report_named_sheet" if name else "report_sheet", number=row + 1, name=name)
        yield section(heading, blocks, new_page=True)


def _inside(patches: Patches, outline: shapely.Geometry) -> Patches:
    near = patches.take(np.sort(patches.index.query(outline, "intersects")))
    return near.split(np.array([outline]))[0]


def _finding(subject: Subject, own: StandFigures) -> Iterator[Block]:
    name = "cleared" if "cleared" in own else "vegetation"
    found, missed = float(np.nansum(own[name])), float(own["not_assessed"].max())
    if np.isnan(own[name]).all():
        words = "report_sheet_unseen"
    elif name == "cleared" and not found:
        words = "report_sheet_nil_in_part" if missed else "report_sheet_nil"
    else:
        words = f"report_sheet_{name}"
    yield paragraph(say(words, hectares=subject.figure(found)), "strong")
    area = subject.figure(own["stand"][0])
    yield paragraph(say("report_scope", area=area, period=period(subject.dates)))


def _periods(subject: Subject, own: StandFigures) -> Block:
    names = [name for name in own if name != "stand"]
    rows = [
        [period(entry["dates"]), *(subject.figure(own[name][number]) for name in names)]
        for number, entry in enumerate(subject.periods)
    ]
    return table(headings("period", *names), rows, range(1, len(names) + 1))


def _pictures(
    subject: Subject, outline: shapely.Geometry, changes: Patches | None
) -> Iterator[Block]:
    """The first and last dates, and those on either side of the largest change."""
    if subject.camera is None:
        yield paragraph(say("report_no_pictures"))
    elif not outline.intersects(box(subject.result.grid.window)):
        yield paragraph(say("report_sheet_off_image"))
    else:
        dates, outlines = {0, len(subject.dates) - 1}, []
        caption = say("report_sheet_outline")
        if changes:
            dates |= set(dates_of(subject, changes, int(shapely.area(changes.outlines).argmax())))
            kinds = changes.columns["kind"]
            outlines += [(changes.outlines[kinds == k], c) for k, c in reversed(COLOURS.items())]
            caption += " " + say("report_sheet_colours")
        yield from close_up(subject, outline, sorted(dates), outlines, caption, is_stand=True)


def _review(subject: Subject, tables: list[Patches]) -> Iterator[Block]:
    """Patches of which one person said the same on one day share a line."""
    hectares: dict[tuple[str, ...], float] = defaultdict(float)
    for patches in tables:
        fields = (
            patches.columns[n] for n in ("kind", "verdict", "reviewer", "time", "cause", "note")
        )
        for outline, kind, verdict, who, time, *said in zip(patches.outlines, *fields, strict=True):
            hectares[kind, verdict, who, when(time), *said] += subject.hectares_of(outline)
    unchecked = sum(size for key, size in hectares.items() if key[1] == UNCHECKED)
    decided = sorted((k for k in hectares if k[1] != UNCHECKED), key=lambda k: -hectares[k])
    if not decided:
        yield paragraph(say("report_sheet_unreviewed"))
        return
    days = defaultdict(set)
    for _, _, who, day, *_ in decided:
        days[who or say("report_unnamed")].add(day)
    for who, own in days.items():
        yield paragraph(say("report_sheet_reviewer", reviewer=who, time=period(sorted(own))))
    if unchecked:
        yield paragraph(say("report_sheet_unchecked", hectares=subject.figure(unchecked)))
    rows = [
        [
            say(key[0]),
            say("report_accepted" if key[1] == ACCEPTED else "report_rejected"),
            *key[2:],
            subject.figure(hectares[key]),
        ]
        for key in decided[:_MOST_VERDICTS]
    ]
    header = headings("kind", "verdict", "reviewer", "date", "cause", "note", "hectares")
    yield table(header, rows, range(6, 7))
    if len(decided) > len(rows):
        yield paragraph(say("report_largest_of", shown=len(rows), count=len(decided)), "small")
