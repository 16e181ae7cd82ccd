"""When each permit starts and ends, from its fields as people fill them in."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Sequence

import numpy as np

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..contract.jobs import NO_FIELD, Permits
from ..io.datasets import file_name
from ..io.tables import is_missing

EARLIEST, LATEST = "0000", "9999"  # an open end; they sort as ISO dates do

_START_NAME = re.compile(r"start|begin|(^|_)from|validfrom|issue|grant|approv", re.I)
_END_NAME = re.compile(r"(^|_)(end|to)($|_|date)|validto|until|expir", re.I)
_YEAR = re.compile(r"\d{4}")
_ISO_DAY = re.compile(r"(19|20)\d\d([-/.]?)[01]\d\2[0-3]\d($|[T ])")
# 2019, 20190701 or 2019/7/1, and then perhaps a time.
_YEAR_FIRST = re.compile(
    r"(\d{4})(?:[-/.]?(\d\d)[-/.]?(\d\d)|[-/.](\d\d?)[-/.](\d\d?))?(?:[T ].*)?"
)
# 1.7.2019 or 07/01/2019, in which either number may be the day.
_YEAR_LAST = re.compile(
    r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year>\d{4})(?: .*)?"
)


def permit_dates(fields: dict[str, Array], count: int, permits: Permits) -> tuple[Array, Array]:
    """The first and last day of each of `count` permits. An empty date leaves that end open."""
    name = file_name(permits.source)
    texts = {field: [_text(value) for value in values.tolist()] for field, values in fields.items()}
    start_field, end_field = _choose_fields(texts, permits, name)
    start_texts = texts[start_field] if start_field else [""] * count
    end_texts = texts[end_field] if end_field else [""] * count
    day_first = _is_day_first(start_texts + end_texts)

    def days(field: str | None, values: Sequence[str], at_end: bool) -> Array:
        parsed = [_parse_day(text, at_end, day_first) for text in values]
        if None in parsed:
            unclear = values[parsed.index(None)]
            raise CoppiceError("unclear_permit_date", name=name, field=field, value=unclear)
        return np.array(parsed, object)

    starts = days(start_field, start_texts, at_end=False)
    ends = days(end_field, end_texts, at_end=True)
    backwards = np.flatnonzero(starts > ends)
    if backwards.size:
        raise CoppiceError("permit_ends_first", name=name, row=int(backwards[0]) + 1)
    return starts, ends


def whole_day(date: str, at_end: bool) -> str:
    """An ISO day as it is, and a year alone as its first or last day."""
    month_and_day = "-12-31" if at_end else "-01-01"
    return (date + month_and_day)[:10]


def _choose_fields(texts: dict[str, list[str]], permits: Permits, name: str) -> list[str | None]:
    """The start's field and the end's: as given, or else found by name.

    Dates that went unused would pass late felling as permitted, so an unclear case is refused.
    """
    given = permits.start_field, permits.end_field
    for field in given:
        if field not in (None, NO_FIELD, *texts):
            raise CoppiceError("no_such_field", name=name, field=field, fields=", ".join(texts))
    candidates = [
        field
        for field, values in texts.items()
        if field not in given and any(map(_YEAR.search, values))
    ]
    chosen = []
    for field, pattern in zip(given, (_START_NAME, _END_NAME), strict=True):
        matches = [candidate for candidate in candidates if pattern.search(candidate)]
        if field is None and len(matches) > 1:
            raise CoppiceError("choose_permit_dates", name=name, fields=", ".join(matches))
        chosen.append(field or (matches[0] if matches else None))
    if None in chosen:
        unused = [
            field
            for field, values in texts.items()
            if field not in chosen and any(map(_looks_like_a_day, values))
        ]
        if unused:
            raise CoppiceError("choose_permit_dates", name=name, fields=", ".join(unused))
    return [None if field == NO_FIELD else field for field in chosen]


def _text(value: object) -> str:
    """A year in a field of decimals reads as 2019.0."""
    return "" if is_missing(value) else str(value).strip().removesuffix(".0")


def _looks_like_a_day(text: str) -> bool:
    return bool(_YEAR_LAST.fullmatch(text) or _ISO_DAY.match(text))


def _is_day_first(texts: Iterable[str]) -> bool | None:
    """None where the dates don't tell, or tell both. Dots are used only with the day first."""
    matches = [match for text in texts if (match := _YEAR_LAST.fullmatch(text))]
    day_first = any(int(match["first"]) > 12 or match["mark"] == "." for match in matches)
    month_first = any(int(match["second"]) > 12 for match in matches)
    return day_first if day_first != month_first else None


def _parse_day(text: str, at_end: bool, day_first: bool | None) -> str | None:
    """As an ISO day. None if it is no date, or could be either of two."""
    if not text:
        return LATEST if at_end else EARLIEST
    if match := _YEAR_FIRST.fullmatch(text):
        year, *month_and_day = (int(part) for part in match.groups() if part)
        if not month_and_day:
            return whole_day(str(year), at_end)
        month, day = month_and_day
    elif match := _YEAR_LAST.fullmatch(text):
        year, first, second = int(match["year"]), int(match["first"]), int(match["second"])
        if day_first is None and first != second:
            return None
        month, day = (second, first) if day_first else (first, second)
    else:
        return None
    try:
        return datetime.date(year, month, day).isoformat()
    except ValueError:
        return None
