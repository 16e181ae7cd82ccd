"""The inputs, the model and the settings: enough to repeat the run."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from ..contract.jobs import MapJob, ReportJob
from ..contract.messages import redact
from ..contract.messages.language import Language, numeral, say, spoken
from ..io.datasets import file_name
from .document import Block, Section, distance, facts, headings, paragraph, section, table
from .subject import Subject

# MERGED The command lines that repeat a map and its report.


def map_command(job: MapJob) -> str:
    """Into a folder of its own, so that the signed result stays."""
    words = ["coppice", "map", *(image.source for image in job.images)]
    if any(dates := [image.date or "" for image in job.images]):
        words += _option("dates", ",".join(dates))
    bands = [image.bands or "" for image in job.images]
    for order in bands if len(set(bands)) > 1 else filter(None, bands[:1]):
        words += _option("bands", order)
    for name in ("crs", "nodata"):
        if len(values := {getattr(image, name) for image in job.images}) == 1:
            words += _option(name, values.pop())
    for setting in fields(job):
        value = getattr(job, setting.name)
        if setting.name not in ("images", "out", "overwrite") and value != setting.default:
            words += _option(setting.name, value)
    return _line([*words, "--out", f"{job.out}-repeat"])


def report_command(job: ReportJob) -> str:
    forest, out = job.forest, Path(job.out)
    options: dict[str, object] = {
        "title": job.title,
        "author": job.author,
        "forest": forest.layer and _located(forest.layer),
        "forest_cover": forest.min_cover,
        "forest_width": forest.min_width,
        "forest_area": forest.min_area,
        "cut_off": job.cut_off,
        "language": None if job.language == ReportJob.language else job.language,
        "decimal_mark": None if job.decimal_mark == _usual_mark() else job.decimal_mark,
    }
    if stands := job.stands:
        options |= {"stands": _located(stands.source), "radius": stands.radius}
        options |= {"name_field": job.name_field, "sheets": () if job.sheets else None}
    if job.permits:
        options |= vars(job.permits) | {"permits": _located(job.permits.source), "source": None}
    words = ["coppice", "report", _located(job.result)]
    words += [word for name, value in options.items() for word in _option(name, value)]
    for estimate in job.estimates:
        parts = _located(estimate.map), _located(estimate.points), estimate.field, estimate.crs
        words += _option("estimate", tuple(filter(None, parts)))
    return _line([*words, "--out", f"{out.stem}-repeat{out.suffix}"])


def _usual_mark() -> str:
    return Language(spoken().code).decimal_mark


def _located(source: str) -> str:
    is_file = os.path.exists(source.partition("|")[0])  # noqa: PTH110 (Path's raises on a long URL)
    return str(Path(source).absolute()) if is_file else redact(source)


def _option(name: str, value: object) -> Iterator[str]:
    flag = "--" + name.replace("_", "-")
    if isinstance(value, tuple):
        yield from (flag, *map(str, value))
    elif str(value).startswith("-"):  # which would be taken for an option
        yield f"{flag}={value}"
    elif value is not None:
        yield from (flag, str(value))


def _line(words: list[str]) -> str:
    return " ".join(map(windows_quoted if os.name == "nt" else shlex.quote, words))


def windows_quoted(word: str) -> str:
    if re.fullmatch(r"[\w:\\/.=+-]+", word):
        return word
    # A backslash is special only before a quotation mark, the closing one included.
    escaped = re.sub(r'(\\*)("|\Z)', lambda match: 2 * match[1] + 2 * match[2], word)
    return f'"{escaped}"'


# MERGED The inputs, the model and the settings: enough to repeat the run.

_MOST_FILES = 3  # named for each date


def provenance(subject: Subject) -> Iterator[Section]:
    summary, model = subject.result.summary, subject.result.summary["model"]
    notices = [paragraph(_worded(**notice), "small") for notice in summary["notices"]]
    yield section(say("report_inputs"), [_images(subject), *notices])

    job, grid, stored = subject.result.job, subject.result.grid, spoken().stored
    settings = {
        "report_model": f"{model['name']}\n{stored(model['description'])}",
        "report_licence": stored(model["licence"]),
        "report_trained_on": "\n".join(map(stored, model["training_data"])),
        "report_untested": stored(model["untested"]),
        "report_engine": summary["engine"],
        "report_crs": _crs(subject),
        "report_pixel": distance(grid.resolution),
        "report_min_area": numeral(summary["min_area_hectares"], ".3g"),
        "report_alpha": numeral(summary["alpha"], ".3g"),
        "report_green_up_years": "" if model["sees_trees"] else numeral(job.green_up_years, "g"),
        "report_area": file_name(job.area or ""),
    }
    yield section(say("report_settings"), [facts(settings)])

    blocks = [paragraph(say("report_repeat_key"), "small")]
    commands = map_command(job), report_command(subject.job)
    blocks += [paragraph(command, "code") for command in commands]
    if len({(image.crs, image.nodata) for image in job.images}) > 1:
        blocks.append(paragraph(say("report_repeat_in_qgis"), "small"))
    yield section(say("report_repeat"), blocks)


def _images(subject: Subject) -> Block:
    rows = []
    for image in subject.result.summary["images"]:
        files = [file_name(source) for source in image["sources"][:_MOST_FILES]]
        if more := len(image["sources"]) - len(files):
            files.append(say("report_more_files", count=more))
        date, bands = image["date"] or say("report_unknown"), image["bands"].replace(",", ", ")
        rows.append([date, redact(image["name"]), "\n".join(files), bands])
    return table(headings("date", "name", "files", "bands"), rows, range(0))


def _crs(subject: Subject) -> str:
    if not (crs := subject.result.grid.crs):
        return say("report_no_crs")
    return str(":".join(authority) if (authority := crs.to_authority()) else crs.to_proj4())


def _worded(id: str, args: dict[str, object], text: str) -> str:
    """In today's words, unless the result is from a Coppice that had other messages."""
    try:
        return spoken().say(id, args)
    except KeyError:
        return text
