"""Coordinates as people write them. Each reader raises ValueError where it can make no sense."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

import shapely

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
_PART = r"(\d+(?:[.,]\d+)?)"
# A degree sign may be decoded as any character. But a last letter may be a hemisphere in another
# language, and O is east in German and west in French, so those are refused.
_GAP = r"(?:DEG|[DM]|[^\d.,+\-A-Z])"
_ANGLE = re.compile(
    rf"([NSEW+-]?)\s*{_PART}(?:{_GAP}+{_PART})?(?:{_GAP}+{_PART})?(?:{_GAP}*([NSEW])|[^\w+-]*)"
)
_POINT = re.compile(r"(multi)?point\s*(z|m|zm)?\s*\(", re.IGNORECASE)


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that these numbers show to be the decimal one, if they agree on one."""
    marks = {_own_mark(_compact(text)) for text in texts} - {None}
    return marks.pop() if len(marks) == 1 else None


def is_ambiguous(text: str) -> bool:
    """Such as 512,345, whose comma may mark decimals or thousands."""
    return "," in text and _own_mark(_compact(text)) is None


def number(text: str, mark: str | None) -> float:
    """`mark` is the file's decimal mark, for a number that does not show its own."""
    text = _compact(text)
    mark = _own_mark(text) or mark or "."
    whole, _, decimals = text.partition(mark)
    if _GROUPED.fullmatch(whole):
        whole = re.sub("[.,]", "", whole)
    if not _NUMBER.fullmatch(plain := f"{whole}.{decimals}" if decimals else whole):
        raise ValueError(text)
    return float(plain)


def degrees(text: str, hemispheres: str) -> float:
    """Decimal, or with minutes and seconds. `hemispheres` is "NS" or "EW"."""
    text = _normal(text).strip(" '")
    if _NUMBER.fullmatch(plain := text.replace(",", ".")):
        value = float(plain)
    else:
        value = _sexagesimal(text, hemispheres)
    if abs(value) > (90 if hemispheres == "NS" else 360):
        raise ValueError(text)
    return value


def well_known_point(text: str) -> tuple[float, float]:
    shape = shapely.from_wkt(text, on_invalid="ignore") if _POINT.match(text) else None
    if shapely.get_num_coordinates(shape) != 1:
        raise ValueError(text)
    x, y = shapely.get_coordinates(shape)[0]
    return x, y


def _sexagesimal(text: str, hemispheres: str) -> float:
    text = re.sub(r"(?<=\d)(m\s*[\d.,]+)s", r"\1 ", text)  # the s of 30m15s is not south
    if not (match := _ANGLE.fullmatch(text.upper())):
        raise ValueError(text)
    before, *written, after = match.groups("")
    parts = [float(part.replace(",", ".")) for part in written if part]
    sign = before + after
    if (
        sign not in ("", "+", "-", *hemispheres)
        or any(part >= 60 for part in parts[1:])
        or any(part % 1 for part in parts[:-1])
    ):
        raise ValueError(text)
    value = sum(part / 60**place for place, part in enumerate(parts))
    return float(-value if sign in ("-", "S", "W") else value)


def _compact(text: str) -> str:
    """Without the spaces and apostrophes that group digits, or the unit."""
    return re.sub(r"[\s'\N{RIGHT SINGLE QUOTATION MARK}]|m$", "", _normal(text))


def _normal(text: str) -> str:
    """With plain characters for their look-alikes, such as full-width digits."""
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{MASCULINE ORDINAL INDICATOR}", "°")
    return unicodedata.normalize("NFKC", text)


def _own_mark(text: str) -> str | None:
    marks: list[str] = re.findall("[.,]", text)
    if _GROUPED.fullmatch(text):
        return None if len(marks) == 1 else ",."[marks[0] == ","]
    return marks[-1] if marks else None
