"""The command lines that repeat a map and its report. Their options come from the jobs' fields."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..contract.jobs import EstimateJob, Image, MapJob, ReportJob
from ..contract.messages import redact
from ..contract.messages.language import Language, spoken
from ..contract.settings import Setting, settings_of

# A repeat writes to a place of its own, so that what was signed stays.
_ABOUT_OUTPUT = "out", "overwrite", "pictures"
# So that a report that is written again reads the same. Any other option follows these.
_REPORT_ORDER = (
    *("result", "title", "author", "forest", "forest_cover", "forest_width", "forest_area"),
    *("cut_off", "language", "decimal_mark", "stands", "radius", "name_field", "sheets"),
    *("start_field", "end_field", "tolerance", "permits"),
)


def map_command(job: MapJob) -> str:
    words = ["coppice", "map", *_image_words(job.images)]
    for setting in settings_of(job):
        if setting.name not in _ABOUT_OUTPUT:
            words += setting.words()
    return _line([*words, "--out", f"{job.out}-repeat"])


def report_command(job: ReportJob) -> str:
    """It runs from any folder, and holds no credentials."""
    if job.decimal_mark == Language(spoken().code).decimal_mark:
        job = replace(job, decimal_mark=None)
    if job.stands is None:
        job = replace(job, name_field=None)
    words = ["coppice", "report"]
    for setting in sorted(settings_of(job), key=_place_in_report_command):
        if setting.name in _ABOUT_OUTPUT:
            continue
        is_source = setting.field.option.source is not None and setting.value
        shown = replace(setting, value=_located(setting.value)) if is_source else setting
        words += shown.words()
    for estimate in job.estimates:
        words += _estimate_words(estimate)
    out = Path(job.out)
    return _line([*words, "--out", f"{out.stem}-repeat{out.suffix}"])


def windows_quoted(word: str) -> str:
    if re.fullmatch(r"[\w:\\/.=+-]+", word):
        return word
    # A backslash is special only before a quotation mark, the closing one included.
    escaped = re.sub(r'(\\*)("|\Z)', lambda match: 2 * match[1] + 2 * match[2], word)
    return f'"{escaped}"'


def _image_words(images: Sequence[Image]) -> Iterator[str]:
    """The sources, and what the user said of them. A command has one CRS and no-data for all."""
    yield from (image.source for image in images)
    dates = [image.date or "" for image in images]
    if any(dates):
        yield from _flag_words("--dates", ",".join(dates))
    bands = [image.bands or "" for image in images]
    if len(set(bands)) > 1:
        for order in bands:
            yield from _flag_words("--bands", order)
    elif any(bands):
        yield from _flag_words("--bands", bands[0])
    for name in ("crs", "nodata"):
        values = {getattr(image, name) for image in images}
        if len(values) == 1 and None not in values:
            yield from _flag_words(f"--{name}", str(values.pop()))


def _estimate_words(job: EstimateJob) -> list[str]:
    parts = _located(job.map), _located(job.points), job.field, job.crs
    return ["--estimate", *filter(None, parts)]


def _flag_words(flag: str, value: str) -> list[str]:
    if value.startswith("-"):  # alone, it would be taken for a flag
        return [f"{flag}={value}"]
    return [flag, value]


def _place_in_report_command(setting: Setting) -> int:
    if setting.name in _REPORT_ORDER:
        return _REPORT_ORDER.index(setting.name)
    return len(_REPORT_ORDER)


def _located(source: str) -> str:
    """A file by its absolute path, and a URL or a database without its credentials."""
    is_file = os.path.exists(source.partition("|")[0])  # noqa: PTH110 (Path's raises on a long URL)
    return str(Path(source).absolute()) if is_file else redact(source)


def _line(words: Sequence[str]) -> str:
    quote = windows_quoted if os.name == "nt" else shlex.quote
    return " ".join(quote(word) for word in words)
