"""Dates, as YYYY-MM-DD or as a year alone."""

from __future__ import annotations

import datetime
import re
from collections.abc import Mapping
from enum import Enum, auto
from pathlib import PurePath

from ..contract.errors import CoppiceError

_YEAR = r"(?<!\d)(19[3-9]\d|20[0-4]\d)"
_DAY = re.compile(_YEAR + r"([-_.:/]?)(\d\d)\2(\d\d)(?:\d{6})?(?!\d)")
_YEAR_ALONE = re.compile(_YEAR + r"(?!\d)")
# TIFFTAG_DATETIME is left out: it tells when the file was saved.
_TAG = re.compile(
    r"^(date|datetime|product_start_time)$|acqui.*(date|time)|date_acquired|sensing", re.I
)

_TEMPERATE = 33  # degrees of latitude
_FULL_LEAF = (152, 258)  # the days of the year from June to mid-September, in the north
_MAY_BE_BARE = (283, 145)  # from the second week of October to late May


class TimeOfYear(Enum):
    SUMMER = auto()  # every temperate wood is in leaf
    TURNING = auto()  # leaves are coming or colouring, but no wood is bare
    WINTER = auto()
    UNKNOWN = auto()  # in the tropics, or with no date or place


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


def known_day(date: str | None) -> datetime.date | None:
    """None where only the year is known, or not even that."""
    return as_day(date) if date and "-" in date else None


def time_of_year(day: datetime.date | None, latitude: float | None) -> TimeOfYear:
    if day is None or latitude is None or abs(latitude) < _TEMPERATE:
        return TimeOfYear.UNKNOWN
    northern_day = (day.timetuple().tm_yday + (182 if latitude < 0 else 0)) % 365
    if _FULL_LEAF[0] <= northern_day <= _FULL_LEAF[1]:
        return TimeOfYear.SUMMER
    is_winter = northern_day >= _MAY_BE_BARE[0] or northern_day <= _MAY_BE_BARE[1]
    return TimeOfYear.WINTER if is_winter else TimeOfYear.TURNING
