"""The sections on the imagery, the model and the settings: enough to repeat the run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from rasterio.crs import CRS

from ..contract.jobs import MapJob
from ..contract.messages import redact
from ..contract.messages.language import numeral, say, spoken
from ..contract.results.report import Block, Section
from ..contract.results.summary import MappedImage, StoredNotice, Summary
from ..contract.settings import Setting, settings_of
from ..io.datasets import file_name
from .commands import map_command, report_command
from .context import ReportContext
from .document import distance, headings, labelled_values, paragraph, section, table

_MOST_FILES = 3  # named for each date
# A map's option that is not at its default gets a row in the table of settings, but for these.
_UNLISTED_OPTIONS = {
    # The report gives what they led to, such as the alpha for a precision.
    *("model", "resolution", "area", "min_area", "green_up_years", "years", "device"),
    *("alpha", "precision", "recall", "beta", "measured"),
    # The command that repeats the map is enough.
    *("clouds", "classes", "threads", "scheduler"),
    # They are not about the map.
    *("out", "overwrite", "language", "decimal_mark"),
}


def provenance(context: ReportContext) -> Iterator[Section]:
    summary = context.result.summary
    notices = [paragraph(_notice_text(notice), "small") for notice in summary.notices]
    if context.scenes.is_by_period:
        images = [
            paragraph(say("report_scenes", count=len(summary.images))),
            _scenes_table(summary),
        ]
    else:
        images = [_images_table(summary.images)]
    yield section(say("report_inputs"), [*images, *notices])
    yield section(say("report_settings"), [_settings_table(context)])
    yield section(say("report_repeat"), _repeat_commands(context))


def option_rows(job: MapJob) -> list[tuple[str, str]]:
    """The label and value of each option that was set, and that has no row of its own."""
    return [
        (setting.label(spoken()), _value_text(setting))
        for setting in settings_of(job)
        if setting.name not in _UNLISTED_OPTIONS and not setting.is_default
    ]


def _images_table(images: Sequence[MappedImage]) -> Block:
    rows = []
    for image in images:
        files = [file_name(source) for source in image.sources[:_MOST_FILES]]
        if len(image.sources) > _MOST_FILES:
            files.append(say("report_more_files", count=len(image.sources) - _MOST_FILES))
        date = image.date or say("report_unknown")
        rows.append([date, redact(image.name), "\n".join(files), image.bands.replace(",", ", ")])
    return table(headings("date", "name", "files", "bands"), rows, range(0))


def _scenes_table(summary: Summary) -> Block:
    """A row for each year, since one for each scene could fill forty pages."""
    rows = []
    for year, grouped in groupby(summary.images, lambda image: (image.date or "")[:4]):
        scenes = list(grouped)
        dates = [
            f"{(scene.date or '')[5:]}\u00a0({numeral(scene.clear or 0, '.0%')})"
            + ("*" if scene.out_of_leaf else "")
            for scene in scenes
        ]
        rows.append([year, str(len(scenes)), ", ".join(dates)])
    return table(headings("year", "scenes", "scene_dates"), rows, range(1, 2))


def _settings_table(context: ReportContext) -> Block:
    summary, grid = context.result.summary, context.result.grid
    job, card = summary.job, summary.model.translated(spoken())
    green_up_years = "" if card.sees_trees else numeral(job.green_up_years, "g")
    rows = [
        (say("report_model"), f"{card.name}\n{card.description}"),
        (say("report_licence"), card.licence),
        (say("report_trained_on"), "\n".join(card.training_data)),
        (say("report_untested"), card.untested),
        (say("report_engine"), summary.engine),
        (say("report_crs"), _crs_text(grid.crs)),
        (say("report_pixel"), distance(grid.resolution)),
        (say("report_min_area"), numeral(summary.min_area_hectares, ".3g")),
        (say("report_alpha"), numeral(summary.alpha, ".3g")),
        (say("report_green_up_years"), green_up_years),
        (say("report_area"), file_name(job.area or "")),
    ]
    return labelled_values([*rows, *option_rows(job)])


def _repeat_commands(context: ReportContext) -> Iterator[Block]:
    map_job = context.result.summary.job
    yield paragraph(say("report_repeat_key"), "small")
    yield paragraph(map_command(map_job), "code")
    yield paragraph(report_command(context.job), "code")
    if len({(image.crs, image.nodata) for image in map_job.images}) > 1:
        yield paragraph(say("report_repeat_in_qgis"), "small")


def _value_text(setting: Setting) -> str:
    value = setting.value
    if isinstance(value, bool):
        return "✓" if value else "✗"
    if setting.field.option.source is not None:
        return file_name(value)
    parts = value if isinstance(value, tuple) else [value]
    texts = [redact(part) if isinstance(part, str) else numeral(part, "g") for part in parts]
    return "; ".join(texts)


def _crs_text(crs: CRS | None) -> str:
    if not crs:
        return say("report_no_crs")
    authority = crs.to_authority()
    return ":".join(authority) if authority else str(crs.to_proj4())


def _notice_text(notice: StoredNotice) -> str:
    """In the report's language, unless the result is from a Coppice that had other messages."""
    try:
        return spoken().say(notice.id, notice.args)
    except KeyError:
        return notice.text
