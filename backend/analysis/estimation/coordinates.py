"""Coordinates as people write them in a table, and the names that they give those columns.

Each parser raises ValueError for text that it cannot read with certainty.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import shapely


class Notation(Enum):
    DEGREES = auto()
    GRID = auto()  # eastings and northings, in any CRS
    WKT = auto()


# Column names, east before north. Where a table has several, the first is the least ambiguous.
_COLUMN_NAMES = (
    (Notation.DEGREES, ("lon|long|lng|longitude|longitud", "lat|latitude|latitud")),
    (Notation.GRID, ("eastings?|east|rechtswert", "northings?|north|hochwert")),
    (Notation.GRID, ("x", "y")),
    (Notation.WKT, ("wkt|geometry|geom|wktgeom",)),
    (Notation.GRID, ("e", "n")),
)
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_FILLER_WORDS = re.compile(r"coord(inate)?s?|gps|utm|wgs|point|plot|decimal|degrees|deg|dms|dd")

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
_PART = r"(\d+(?:[.,]\d+)?)"  # degrees, minutes or seconds
# A degree sign may be decoded as any character. But a last letter may be a hemisphere in another
# language, and O is east in German and west in French, so those are refused.
_GAP = r"(?:DEG|[DM]|[^\d.,+\-A-Z])"
_ANGLE = re.compile(
    rf"([NSEW+-]?)\s*{_PART}(?:{_GAP}+{_PART})?(?:{_GAP}+{_PART})?(?:{_GAP}*([NSEW])|[^\w+-]*)"
)
_WKT_POINT = re.compile(r"(multi)?point\s*(z|m|zm)?\s*\(", re.IGNORECASE)


@dataclass(frozen=True)
class CoordinateColumns:
    notation: Notation
    axes: list[list[int]]  # for each axis, every column that is named for it


def find_coordinate_columns(
    header: Sequence[str], prefer_grid: bool = False
) -> CoordinateColumns | None:
    """With `prefer_grid`, latitude and longitude are taken only if there is nothing else."""
    names = [_bare_name(name) for name in header]
    candidates = list(_COLUMN_NAMES)
    if prefer_grid:
        candidates.sort(key=lambda candidate: candidate[0] is Notation.DEGREES)
    for notation, patterns in candidates:
        axes = [_columns_matching(pattern, names) for pattern in patterns]
        if all(axes):
            return CoordinateColumns(notation, axes)
    return None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that these numbers show to be the decimal one, if they agree on one."""
    marks = {_evident_mark(_compact(text)) for text in texts} - {None}
    return marks.pop() if len(marks) == 1 else None


def is_ambiguous(text: str) -> bool:
    """Such as 512,345, whose comma may mark decimals or thousands."""
    return "," in text and _evident_mark(_compact(text)) is None


def parse_number(text: str, mark: str | None) -> float:
    """`mark` is the file's decimal mark, for a number that does not show its own."""
    text = _compact(text)
    mark = _evident_mark(text) or mark or "."
    whole, _, decimals = text.partition(mark)
    if _THOUSANDS.fullmatch(whole):
        whole = re.sub("[.,]", "", whole)
    plain = f"{whole}.{decimals}" if decimals else whole
    if not _NUMBER.fullmatch(plain):
        raise ValueError(text)
    return float(plain)


def parse_degrees(text: str, hemispheres: str) -> float:
    """Decimal, or with minutes and seconds. `hemispheres` is "NS" or "EW"."""
    text = _normalise(text).strip(" '")
    decimal = text.replace(",", ".")
    value = float(decimal) if _NUMBER.fullmatch(decimal) else _sexagesimal(text, hemispheres)
    limit = 90 if hemispheres == "NS" else 360
    if abs(value) > limit:
        raise ValueError(text)
    return value


def parse_wkt_point(text: str) -> tuple[float, float]:
    shape = shapely.from_wkt(text, on_invalid="ignore") if _WKT_POINT.match(text) else None
    if shapely.get_num_coordinates(shape) != 1:
        raise ValueError(text)
    x, y = shapely.get_coordinates(shape)[0]
    return x, y


def _bare_name(name: str) -> str:
    """Such as "x" for POINT_X, and "latitude" for "Latitude (WGS 84)"."""
    name = _BRACKETED.sub("", name.casefold())
    letters = re.sub(r"[\W\d_]", "", name)
    return _FILLER_WORDS.sub("", letters)


def _columns_matching(pattern: str, names: Sequence[str]) -> list[int]:
    """A name may end in m, for metres."""
    return [index for index, name in enumerate(names) if re.fullmatch(f"({pattern})m?", name)]


def _sexagesimal(text: str, hemispheres: str) -> float:
    text = re.sub(r"(?<=\d)(m\s*[\d.,]+)s", r"\1 ", text)  # the s of 30m15s is not south
    match = _ANGLE.fullmatch(text.upper())
    if not match:
        raise ValueError(text)
    prefix, *written, suffix = match.groups("")
    parts = [float(part.replace(",", ".")) for part in written if part]
    sign = prefix + suffix
    is_sign_valid = sign in ("", "+", "-", *hemispheres)
    are_under_sixty = all(part < 60 for part in parts[1:])
    only_last_has_fraction = not any(part % 1 for part in parts[:-1])
    if not (is_sign_valid and are_under_sixty and only_last_has_fraction):
        raise ValueError(text)
    value = sum(part / 60**place for place, part in enumerate(parts))
    return float(-value if sign in ("-", "S", "W") else value)


def _compact(text: str) -> str:
    """Without the spaces and apostrophes that group digits, or the unit."""
    return re.sub(r"[\s'\N{RIGHT SINGLE QUOTATION MARK}]|m$", "", _normalise(text))


def _normalise(text: str) -> str:
    """With plain characters for their look-alikes, such as full-width digits."""
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{MASCULINE ORDINAL INDICATOR}", "°")
    return unicodedata.normalize("NFKC", text)


def _evident_mark(text: str) -> str | None:
    """The decimal mark that this number shows by itself, if any."""
    marks: list[str] = re.findall("[.,]", text)
    if not _THOUSANDS.fullmatch(text):
        return marks[-1] if marks else None
    if len(marks) == 1:
        return None
    # A mark that comes twice groups thousands, so the decimal mark is the other one.
    return "." if marks[0] == "," else ","
