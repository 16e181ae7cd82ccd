"""When each permit starts and ends, from its fields as people fill them in."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable

import numpy as np

from ..arrays import Array
from ..errors import CoppiceError
from ..jobs import NO_FIELD, Permits

EARLIEST, LATEST = "0000", "9999"  # they sort as ISO dates do
_START = re.compile(r"start|begin|(^|_)from|validfrom|issue|grant|approv", re.I)
_END = re.compile(r"(^|_)(end|to)($|_|date)|validto|until|expir", re.I)
_YEAR_FIRST = re.compile(
    r"(\d{4})(?:[-/.]?(\d\d)[-/.]?(\d\d)|[-/.](\d\d?)[-/.](\d\d?))?(?:[T ].*)?"
)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?: .*)?")


def permit_dates(
    fields: dict[str, Array], count: int, permits: Permits, name: str
) -> tuple[Array, Array]:
    """Each one's first and last day. An empty date leaves that end open."""
    texts = {field: [_text(value) for value in values.tolist()] for field, values in fields.items()}
    chosen = _choose_fields(texts, permits, name)
    day_first = _is_day_first(text for field in chosen if field for text in texts[field])

    def days(field: str | None, at_end: bool) -> Array:
        try:
            return np.array(
                [_day(t, at_end, day_first) for t in (texts[field] if field else [""] * count)],
                object,
            )
        except ValueError as error:
            raise CoppiceError(
                "unclear_permit_date", name=name, field=field, value=str(error)
            ) from None

    starts, ends = days(chosen[0], False), days(chosen[1], True)
    if (backwards := np.flatnonzero(starts > ends)).size:
        raise CoppiceError("permit_ends_first", name=name, row=int(backwards[0]) + 1)
    return starts, ends


def whole_day(date: str, at_end: bool) -> str:
    """A year alone may mean any of its days."""
    return f"{date}{'-12-31' if at_end else '-01-01'}"[:10]


def _choose_fields(texts: dict[str, list[str]], permits: Permits, name: str) -> list[str | None]:
    """Dates that went unused would pass late felling as permitted, so doubt is a refusal."""
    given = [permits.start_field, permits.end_field]
    for field in given:
        if field not in (None, NO_FIELD, *texts):
            raise CoppiceError("no_such_field", name=name, field=field, fields=", ".join(texts))
    dated = [field for field, values in texts.items() if any(map(_looks_like_a_day, values))]
    chosen = []
    for field, pattern in zip(given, (_START, _END), strict=True):
        named = [
            f
            for f in texts
            if pattern.search(f)
            and f not in given
            and any(re.search(r"\d{4}", t) for t in texts[f])
        ]
        if field is None and len(named) > 1:
            raise CoppiceError("choose_permit_dates", name=name, fields=", ".join(named))
        chosen.append(field or next(iter(named), None))
    if None in chosen and (unused := [field for field in dated if field not in chosen]):
        raise CoppiceError("choose_permit_dates", name=name, fields=", ".join(unused))
    return [None if field == NO_FIELD else field for field in chosen]


def _text(value: object) -> str:
    return "" if value is None or value != value else str(value).strip().removesuffix(".0")


def _looks_like_a_day(text: str) -> bool:
    return bool(
        _YEAR_LAST.fullmatch(text) or re.match(r"(19|20)\d\d([-/.]?)[01]\d\2[0-3]\d($|[T ])", text)
    )


def _is_day_first(texts: Iterable[str]) -> bool | None:
    """None where the dates don't tell, or tell both."""
    found = [match for text in texts if (match := _YEAR_LAST.fullmatch(text))]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in found)
    month_first = any(int(match[3]) > 12 for match in found)
    return day_first if day_first != month_first else None


def _day(text: str, at_end: bool, day_first: bool | None) -> str:
    if not text:
        return LATEST if at_end else EARLIEST
    if match := _YEAR_FIRST.fullmatch(text):
        parts = [int(part) for part in match.groups() if part]
    elif (match := _YEAR_LAST.fullmatch(text)) and (
        day_first is not None or int(match[1]) == int(match[3])
    ):
        parts = [int(match[index]) for index in ((4, 3, 1) if day_first else (4, 1, 3))]
    else:
        raise ValueError(text)
    try:
        return (
            whole_day(str(parts[0]), at_end)
            if len(parts) == 1
            else datetime.date(*parts).isoformat()
        )
    except ValueError:
        raise ValueError(text) from None
