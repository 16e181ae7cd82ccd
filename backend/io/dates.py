"""Dates, as YYYY-MM-DD or as a year alone."""

from __future__ import annotations

import datetime
import re
from collections.abc import Mapping
from pathlib import PurePath

from ..contract.errors import CoppiceError

_YEAR = r"(?<!\d)(19[3-9]\d|20[0-4]\d)"
_DAY = re.compile(_YEAR + r"([-_.:/]?)(\d\d)\2(\d\d)(?:\d{6})?(?!\d)")
_YEAR_ALONE = re.compile(_YEAR + r"(?!\d)")
# TIFFTAG_DATETIME is left out: it tells when the file was saved.
_TAG = re.compile(
    r"^(date|datetime|product_start_time)$|acqui.*(date|time)|date_acquired|sensing", re.I
)


def typed_date(text: str) -> str:
    """A date that the user typed, in the standard form."""
    text = text.strip()
    if _YEAR_ALONE.fullmatch(text):
        return text
    if _DAY.fullmatch(text) and (day := find_day(text)):
        return day
    raise CoppiceError("bad_date", value=text)


def find_day(text: str) -> str | None:
    """The first real day that is written anywhere in the text."""
    for year, _, month, day in _DAY.findall(text):
        try:
            return datetime.date(int(year), int(month), int(day)).isoformat()
        except ValueError:
            continue
    return None


def find_date(name: str, path: str, tags: Mapping[str, str]) -> str | None:
    """From the tags, else the file's name, else a folder above it that is named for a date."""
    folders = [folder.name for folder in PurePath(path).parents[:2]]
    texts = [
        *(value for key, value in tags.items() if _TAG.search(key)),
        name,
        *(name for name in folders if _DAY.fullmatch(name) or _YEAR_ALONE.fullmatch(name)),
    ]
    for text in texts:
        if day := find_day(text):
            return day
        years = _YEAR_ALONE.findall(text)
        if len(years) == 1:
            return str(years[0])
    return None


def as_day(date: str) -> datetime.date:
    """A year alone stands for its middle."""
    return datetime.date.fromisoformat(f"{date}-07-01"[:10])


def years_between(first: str, second: str) -> float:
    days = abs((as_day(second) - as_day(first)).days)
    return round(days / 365.25, 2)


def parse_years(years: str) -> range:
    """From text such as "2016-2021", in which both ends count."""
    found = re.fullmatch(r"(\d{4})(?:\s*(?:[-\u2013:,]|to)\s*(\d{4}))?", years.strip())
    if not found or not (span := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise CoppiceError("bad_years", value=years)
    return span
