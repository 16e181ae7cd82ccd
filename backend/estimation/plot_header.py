"""Which of a table's columns say where a plot is."""

from __future__ import annotations

import re
from collections.abc import Sequence

DEGREES, WKT = "degrees", "wkt"
# East, then north. Where a table has several of these, the first is the least open to doubt.
_FORMS = (
    (DEGREES, "lon|long|lng|longitude|longitud", "lat|latitude|latitud"),
    ("grid", "eastings?|east|rechtswert", "northings?|north|hochwert"),
    ("grid", "x", "y"),
    (WKT, "wkt|geometry|geom|wktgeom"),
    ("grid", "e", "n"),
)
_ASIDE = re.compile(r"\(.*\)|\[.*\]")
_FILLER = re.compile(r"coord(inate)?s?|gps|utm|wgs|point|plot|decimal|degrees|deg|dms|dd")


def place_columns(header: Sequence[str], prefer_grid: bool) -> tuple[str, list[list[int]]] | None:
    """The form of the coordinates, and for each of its axes the columns that are named for it."""
    names = [_plain(name) for name in header]
    for form, *axes in sorted(_FORMS, key=lambda form: prefer_grid and form[0] == DEGREES):
        columns = [
            [n for n, name in enumerate(names) if re.fullmatch(f"({axis})m?", name)]
            for axis in axes
        ]
        if all(columns):
            return form, columns
    return None


def _plain(name: str) -> str:
    """Such as "x" for POINT_X, and "latitude" for "Latitude (WGS 84)"."""
    return _FILLER.sub("", re.sub(r"[\W\d_]", "", _ASIDE.sub("", name.casefold())))
