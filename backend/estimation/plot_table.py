"""Field plots in a CSV file, as spreadsheets, GPS units and people save them."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
from rasterio.crs import CRS

from ..arrays import Array
from ..errors import CoppiceError
from ..events import Emit, Notice
from ..imagery.frames import WGS84
from ..messages import Message
from . import coordinates
from .plot_header import DEGREES, WKT, place_columns
from .plots import Plots, fields_named, find_field, labelled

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
    mark = coordinates.decimal_mark(text for pair in cells.values() for text in pair)
    places = []
    for line, texts in cells.items():
        where = {"name": name, "row": line, "value": " | ".join(texts)}
        try:
            if form == WKT:
                places.append(coordinates.well_known_point(*texts))
            elif form == DEGREES:
                east, north = texts
                places.append((coordinates.degrees(east, "EW"), coordinates.degrees(north, "NS")))
            elif not mark and any(map(coordinates.is_ambiguous, texts)):
                raise CoppiceError("unclear_comma", **where)
            else:
                east, north = texts
                places.append((coordinates.number(east, mark), coordinates.number(north, mark)))
        except ValueError as error:
            raise CoppiceError(
                "not_degrees" if form == DEGREES else "not_coordinates", **where
            ) from error
    return np.array(places)
