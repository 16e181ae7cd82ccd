"""The report job: from a result as it now stands to its sections, in order, and their page."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from ..analysis.result import GriddedResult
from ..analysis.totals import Totals
from ..contract.errors import CoppiceError
from ..contract.events import Emit, Event, Notice, Progress
from ..contract.jobs import ReportJob
from ..contract.messages import Message
from ..contract.messages.language import say
from ..contract.results.report import Document, ReportResult, Section
from ..io.staging import staged_file
from .account import account
from .close_ups import largest_patches
from .context import ReportContext
from .document import PictureStore, paragraph, section, signature, write_page
from .findings import findings, hectares, over_time, permits
from .overview import overview
from .pictures import ImageryRenderer
from .provenance import provenance
from .stands import measure_stands, named_stands, stand_list, stand_sheets
from .uncertainty import accuracy, not_assessed

_USUAL_SECTIONS = 15  # for the progress bar


def run_report(job: ReportJob, emit: Emit) -> ReportResult:
    out = Path(job.out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise CoppiceError("report_not_html", name=out.name)
    result = GriddedResult.open(job.result)
    stands = named_stands(job, result)
    sections: list[Section] = []
    expected = _USUAL_SECTIONS + (len(stands) if stands and job.sheets else 0)

    def on_progress() -> None:
        emit(Progress(min(len(sections) / expected, 0.99), Message("writing_report")))

    def relay(event: Event) -> None:
        """Passes on another job's events, with the report's progress in place of its own."""
        if isinstance(event, Progress):
            on_progress()
        else:
            emit(event)

    with staged_file(out, job.overwrite) as draft:
        totals = Totals.of(job.result, job.forest, relay)
        renderer = _open_imagery(result, on_progress, emit)
        pictures = PictureStore(job.pictures)
        context = ReportContext(job, totals, stands, renderer, pictures, on_progress)
        for finished in _sections(context, relay):
            sections.append(finished)
            on_progress()
        document = Document(job.title or say("report_title"), _byline(job), tuple(sections))
        write_page(draft, document, pictures)
        on_progress()
        pictures.save(job.overwrite, on_progress)
    return ReportResult(str(out), document)


def _sections(context: ReportContext, emit: Emit) -> Iterator[Section]:
    # These read the user's own files, so they go first: a refusal then comes before the pictures.
    permit_sections = list(permits(context))
    accuracy_section = accuracy(context, emit)
    stand_areas = measure_stands(context)

    yield findings(context)
    yield overview(context)
    yield from account(context)
    yield hectares(context)
    yield from over_time(context)
    yield from permit_sections
    yield from largest_patches(context)
    yield from stand_list(context, stand_areas)
    yield not_assessed(context)
    yield accuracy_section
    lines = signature("name", "date", "signature")
    yield section(say("report_sign"), [paragraph(say("report_sign_key")), lines])
    yield from provenance(context)
    yield from stand_sheets(context, stand_areas)


def _byline(job: ReportJob) -> str:
    today = datetime.date.today().isoformat()
    if job.author:
        return say("report_byline_author", author=job.author, date=today)
    return say("report_byline", date=today)


def _open_imagery(
    result: GriddedResult, on_progress: Callable[[], None], emit: Emit
) -> ImageryRenderer | None:
    """Imagery that has moved costs the report only its pictures."""
    try:
        return ImageryRenderer(result, on_progress)
    except CoppiceError as error:
        emit(Notice(Message("report_without_pictures", {"detail": asdict(error.message)})))
        return None
