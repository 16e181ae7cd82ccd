"""From a result as it now stands to its report."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..analysis.patch_table import Patches
from ..analysis.result import Result
from ..analysis.stands import read_stands
from ..analysis.totals import Totals
from ..contract.errors import CoppiceError
from ..contract.events import Emit, Event, Notice, Progress
from ..contract.jobs import ReportJob
from ..contract.messages import Message
from ..contract.messages.language import say
from ..io.datasets import file_name
from ..io.staging import staged_file
from .camera import Camera
from .close_ups import largest_patches
from .document import PictureStore, Section, headings, paragraph, section, write_page
from .findings import findings, hectares, over_time
from .overview import overview
from .permits import permits
from .provenance import provenance
from .sheets import MOST_SHEETS, sheets
from .stands import measure, named, stand_list
from .subject import Subject
from .uncertainty import accuracy, not_assessed

_USUAL_SECTIONS = 14  # for the progress bar


def run_report(job: ReportJob, emit: Emit) -> dict[str, Any]:
    out = Path(job.out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise CoppiceError("report_not_html", name=out.name)
    result = Result.open(job.result)
    stands = _stands(job, result)
    sections: list[Section] = []
    expected = _USUAL_SECTIONS + (len(stands) if stands and job.sheets else 0)

    def on_progress() -> None:
        emit(Progress(min(len(sections) / expected, 0.99), Message("writing_report")))

    def relay(event: Event) -> None:
        """Another job's progress is of its own whole."""
        on_progress() if isinstance(event, Progress) else emit(event)

    with staged_file(out, job.overwrite) as draft:
        ledger, album = Totals.of(job.result, job.forest, relay), PictureStore(job.pictures)
        camera = _camera(result, on_progress, emit)
        for part in _sections(Subject(job, ledger, stands, camera, album, on_progress), relay):
            sections.append(part)
            on_progress()
        byline = "report_byline_author" if job.author else "report_byline"
        content = {
            "title": job.title or say("report_title"),
            "byline": say(byline, author=job.author, date=datetime.date.today().isoformat()),
            "sections": sections,
        }
        write_page(draft, content, album)
        on_progress()
        album.save(job.overwrite, on_progress)
    return {"path": str(out), "content": content}


def _sections(subject: Subject, emit: Emit) -> Iterator[Section]:
    # These read the user's own files, so they go first: a refusal then comes before the pictures.
    checks, measured = list(permits(subject)), list(accuracy(subject, emit))
    figures = measure(subject)
    for write in (findings, overview, hectares, over_time):
        yield from write(subject)
    yield from checks
    yield from largest_patches(subject)
    yield from stand_list(subject, figures)
    yield from not_assessed(subject)
    yield from measured
    lines = {"type": "signature", "labels": headings("name", "date", "signature")}
    yield section(say("report_sign"), [paragraph(say("report_sign_key")), lines])
    yield from provenance(subject)
    yield from sheets(subject, figures)


def _stands(job: ReportJob, result: Result) -> Patches | None:
    if job.stands is None:
        if job.sheets:
            raise CoppiceError("sheets_need_stands")
        return None
    stands = read_stands(job.stands, result)
    if job.sheets and len(stands) > MOST_SHEETS:
        raise CoppiceError("too_many_sheets", count=len(stands), limit=MOST_SHEETS)
    return named(stands, job.name_field, file_name(job.stands.source))


def _camera(result: Result, on_progress: Callable[[], None], emit: Emit) -> Camera | None:
    try:
        return Camera(result, on_progress)
    except CoppiceError as error:
        emit(Notice(Message("report_without_pictures", {"detail": asdict(error.message)})))
        return None
