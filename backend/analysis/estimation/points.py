"""Reads labelled points from a vector layer, a GPX file's waypoints or a table of plots."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import shapely
from rasterio.crs import CRS
from rasterio.errors import CRSError

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Notice
from ...contract.jobs import EstimateJob
from ...contract.messages import Message
from ...imagery.frames import WGS84
from ...io.datasets import file_name
from ...io.vectors import read_features

# MERGED Coordinates as people write them. Each reader raises ValueError where it can mak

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


# MERGED Which of a table's columns say where a plot is.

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


# MERGED Labelled points, whatever file they came from.

_NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "null", "-", "?"}
_MOST_LISTED = 5


@dataclass(frozen=True)
class Plots:
    name: str  # of the file
    places: Array  # [n, 2], east then north
    crs: CRS | None  # None for the map's
    labels: list[str]
    rows: list[int]  # each one's line in a text file, or its place in a layer, from 1
    unlabelled: int  # how many more the file holds

    def listed(self, chosen: Array) -> dict[str, Any]:
        """The arguments of a message about some of the points."""
        rows = [str(row) for row in np.array(self.rows)[chosen]]
        shown = rows[:_MOST_LISTED] + ["..."] * (len(rows) > _MOST_LISTED)
        return {"name": self.name, "count": len(rows), "rows": ", ".join(shown)}


def labelled(labels: Sequence[str], name: str, field: str) -> list[int]:
    """Where the labels are that say something."""
    found = [n for n, label in enumerate(labels) if label.strip().casefold() not in _NO_LABEL]
    if not found:
        raise CoppiceError("no_point_labelled", name=name, field=field)
    return found


def fields_named(field: str, fields: Sequence[str]) -> list[int]:
    """Case and spacing count only where they tell two fields apart."""

    def plain(text: str) -> str:
        return "".join(text.casefold().replace("_", " ").split())

    exact = [n for n, name in enumerate(fields) if name == field]
    return exact or [n for n, name in enumerate(fields) if plain(name) == plain(field)]


def find_field(field: str, fields: Sequence[str], name: str) -> int:
    found = fields_named(field, fields)
    if not found:
        choices = ", ".join(filter(None, fields))
        raise CoppiceError("no_class_field", name=name, field=field, fields=choices)
    if len(found) > 1:
        raise CoppiceError("columns_alike", name=name, columns=", ".join(fields[n] for n in found))
    return found[0]


# MERGED Field plots in a CSV file, as spreadsheets, GPS units and people save them.


Rows = dict[int, list[str]]  # cells, by the line on which their row starts
_MOST_TITLE_ROWS = 50
_END = "end of the table"


def read_plot_table(
    path: Path, field: str, crs: CRS | None, map_crs: CRS | None, emit: Emit
) -> Plots:
    name = path.name
    header, rows = _table(_text(path), field, name)
    form, axes = place_columns(header, prefer_grid=bool(crs and crs.is_projected)) or ("", [])
    for alike in axes:
        if len(alike) > 1:
            raise CoppiceError(
                "columns_alike", name=name, columns=", ".join(header[n] for n in alike)
            )
    column, lines = find_field(field, header, name), list(rows)
    kept = [lines[n] for n in labelled([row[column] for row in rows.values()], name, field)]
    places = _places({line: [rows[line][n] for (n,) in axes] for line in kept}, form, name)

    if form == DEGREES:
        crs = crs if crs and crs.is_geographic else WGS84
    elif not crs and map_crs:
        is_degrees = map_crs.is_projected and (np.abs(places) <= (180, 90)).all()
        crs = WGS84 if is_degrees else map_crs
        emit(Notice(Message("took_as_degrees" if is_degrees else "took_map_crs", {"name": name})))
    labels = [rows[line][column] for line in kept]
    return Plots(name, places, crs, labels, kept, len(rows) - len(kept))


def _text(path: Path) -> str:
    try:
        # In the Korean code page, the two bytes of "°S" make one letter.
        decoded = charset_normalizer.from_path(path, cp_exclusion=["cp949"]).best()
    except FileNotFoundError as error:
        raise CoppiceError("missing", path=str(path)) from error
    except OSError as error:
        raise CoppiceError("unreadable", name=path.name, detail=error.strerror) from error
    if decoded is None:
        raise CoppiceError("not_text", name=path.name)
    return str(decoded)


def _table(text: str, field: str, name: str) -> tuple[list[str], Rows]:
    """The header, and the rows under it, each as wide as it."""
    delimiter, start, header = _header(text, field, name)
    rows = dict(_rows(f"{text}\n{_END}", delimiter, name))
    line, last = rows.popitem()
    if last != [_END]:  # a quote that is never closed takes in all that follows it
        raise CoppiceError("unclosed_quote", name=name, row=line)
    rows = {n: row for n, row in rows.items() if n > start and any(row) and row != header}
    for line, row in rows.items():
        if any(row[len(header) :]):
            raise CoppiceError("row_too_long", name=name, row=line, value=delimiter.join(row))
    return header, {line: row + [""] * (len(header) - len(row)) for line, row in rows.items()}


def _header(text: str, field: str, name: str) -> tuple[str, int, list[str]]:
    """The separator, line and cells of the row that names coordinates, and best the field too."""
    found = [
        (delimiter, line, row)
        for delimiter in ",;\t|"
        for line, row in islice(_rows(text, delimiter, name), _MOST_TITLE_ROWS)
        if place_columns(row, prefer_grid=False)
    ]
    if not found:
        raise CoppiceError("no_coordinate_columns", name=name)
    return max(found, key=lambda header: bool(fields_named(field, header[2])))


def _rows(text: str, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            yield line, [cell.strip() for cell in row]
            line = reader.line_num + 1
    except csv.Error as error:
        raise CoppiceError("unclosed_quote", name=name, row=line) from error


def _places(cells: Rows, form: str, name: str) -> Array:
    mark = decimal_mark(text for pair in cells.values() for text in pair)
    places = []
    for line, texts in cells.items():
        where = {"name": name, "row": line, "value": " | ".join(texts)}
        try:
            if form == WKT:
                places.append(well_known_point(*texts))
            elif form == DEGREES:
                east, north = texts
                places.append((degrees(east, "EW"), degrees(north, "NS")))
            elif not mark and any(map(is_ambiguous, texts)):
                raise CoppiceError("unclear_comma", **where)
            else:
                east, north = texts
                places.append((number(east, mark), number(north, mark)))
        except ValueError as error:
            raise CoppiceError(
                "not_degrees" if form == DEGREES else "not_coordinates", **where
            ) from error
    return np.array(places)


# MERGED Reads labelled points from a vector layer, a GPX file's waypoints or a table of


def read_points(job: EstimateJob, map_crs: CRS | None, emit: Emit) -> Plots:
    try:
        crs = CRS.from_user_input(job.crs) if job.crs else None
    except (CRSError, ValueError) as error:
        raise CoppiceError("unknown_points_crs", crs=job.crs) from error
    suffix = Path(job.points).suffix.lower()
    if suffix in (".csv", ".tsv", ".txt"):
        return read_plot_table(Path(job.points), job.field, crs, map_crs, emit)
    return _read_layer(job.points, "waypoints" if suffix == ".gpx" else None, job.field, crs)


def _read_layer(path: str, layer: str | None, field: str, crs: CRS | None) -> Plots:
    name, features = file_name(path), read_features(path, layer)
    if not (shapely.get_num_coordinates(features.geometries) == 1).any():
        raise CoppiceError("not_points", name=name)
    column = list(features.fields.values())[find_field(field, list(features.fields), name)]
    labels = ["" if value is None else str(value) for value in column.tolist()]
    kept = labelled(labels, name, field)
    for number in kept:
        if shapely.get_num_coordinates(features.geometries[number]) != 1:
            raise CoppiceError("not_one_point", name=name, row=number + 1)
    return Plots(
        name,
        shapely.get_coordinates(features.geometries[kept]),
        features.crs or crs,
        [labels[number] for number in kept],
        [number + 1 for number in kept],
        len(labels) - len(kept),
    )
