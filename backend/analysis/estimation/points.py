"""Labelled points, from a vector layer, a GPX file's waypoints or a table of field plots.

A table is read as spreadsheets, GPS units and people save it: in any encoding, with any separator,
and under rows of titles.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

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
from .coordinates import (
    Notation,
    decimal_mark,
    find_coordinate_columns,
    is_ambiguous,
    parse_degrees,
    parse_number,
    parse_wkt_point,
)
from .strata import MAX_CLASSES

Rows = dict[int, list[str]]  # cells, by the line on which their row starts

_MAX_LISTED_ROWS = 5
_MAX_TITLE_ROWS = 50
_LAST_LINE = "end of the table"
_NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "null", "-", "?"}
_WHOLE_NUMBER = re.compile(r"'?([+-]?\d{1,10})(?:[.,]0*)?")
# In Coppice's languages, and with what spreadsheets in some others write for true and false.
_YES = (
    *("yes", "y", "sí", "si", "sim", "是"),
    *("true", "t", "wahr", "vrai", "verdadero", "verdadeiro", "vero"),
)
_NO = ("no", "n", "não", "nao", "否", "false", "f", "falsch", "faux", "falso")


@dataclass(frozen=True)
class ReferencePoints:
    """The points of a file that have a label."""

    name: str  # of the file
    coordinates: Array  # [n, 2], east then north
    crs: CRS | None  # None for the map's
    labels: list[str]
    rows: list[int]  # each one's line in a text file, or its place in a layer, from 1
    unlabelled: int  # how many more the file holds

    def notice(self, message_id: str, selected: Array) -> Notice:
        """A notice that counts the selected points, and lists their first few rows."""
        rows = [str(row) for row in np.array(self.rows)[selected]]
        listed = rows[:_MAX_LISTED_ROWS]
        if len(rows) > len(listed):
            listed.append("...")
        args = {"name": self.name, "count": len(rows), "rows": ", ".join(listed)}
        return Notice(Message(message_id, args))


def read_points(job: EstimateJob, map_crs: CRS | None, emit: Emit) -> ReferencePoints:
    try:
        crs = CRS.from_user_input(job.crs) if job.crs else None
    except (CRSError, ValueError) as error:
        raise CoppiceError("unknown_points_crs", crs=job.crs) from error
    suffix = Path(job.points).suffix.lower()
    if suffix in (".csv", ".tsv", ".txt"):
        return _read_table(Path(job.points), job.field, crs, map_crs, emit)
    layer = "waypoints" if suffix == ".gpx" else None
    return _read_layer(job.points, layer, job.field, crs)


def reference_classes(
    points: ReferencePoints, map_classes: set[int], kind: str | None, emit: Emit
) -> Array:
    """The class that each label means.

    A mask takes 1, 0 and words for them, such as its `kind`. Any other map takes whole numbers.
    """
    is_mask = map_classes <= {0, 1}
    words = _mask_words(kind)
    classes = []
    for row, label in zip(points.rows, points.labels, strict=True):
        number = _WHOLE_NUMBER.fullmatch(label.strip())
        value = int(number[1]) if number else words.get(_bare_label(label))
        where = {"name": points.name, "row": row, "value": label.strip()}
        if is_mask and value not in (0, 1):
            raise CoppiceError("not_yes_or_no", **where)
        if not is_mask and not number:
            choices = ", ".join(map(str, sorted(map_classes)))
            raise CoppiceError("not_a_class", **where, classes=choices)
        classes.append(value)

    is_unmapped = ~np.isin(np.array(classes), list(map_classes))
    if not is_mask and is_unmapped.any():
        if len(set(classes)) > MAX_CLASSES:
            raise CoppiceError("too_many_labels", name=points.name, most=MAX_CLASSES)
        emit(points.notice("classes_not_mapped", is_unmapped))
    return np.array(classes)


def _mask_words(kind: str | None) -> dict[str, int]:
    words = dict.fromkeys(_YES, 1) | dict.fromkeys(_NO, 0)
    if kind:
        words[_bare_label(kind)] = 1
        for negation in ("no", "not", "non"):
            words[_bare_label(negation + kind)] = 0
    return words


def _bare_label(label: str) -> str:
    return re.sub(r"[\s_-]", "", label.casefold())


def _read_layer(path: str, layer: str | None, field: str, crs: CRS | None) -> ReferencePoints:
    name = file_name(path)
    features = read_features(path, layer)
    is_point = shapely.get_num_coordinates(features.geometries) == 1
    if not is_point.any():
        raise CoppiceError("not_points", name=name)
    fields = list(features.fields)
    column = features.fields[fields[_find_field(field, fields, name)]]
    labels = ["" if value is None else str(value) for value in column.tolist()]
    kept = _labelled(labels, name, field)
    for index in kept:
        if not is_point[index]:
            raise CoppiceError("not_one_point", name=name, row=index + 1)
    return ReferencePoints(
        name=name,
        coordinates=shapely.get_coordinates(features.geometries[kept]),
        crs=features.crs or crs,
        labels=[labels[index] for index in kept],
        rows=[index + 1 for index in kept],
        unlabelled=len(labels) - len(kept),
    )


def _read_table(
    path: Path, field: str, crs: CRS | None, map_crs: CRS | None, emit: Emit
) -> ReferencePoints:
    name = path.name
    header, rows = _parse_table(_read_text(path), field, name)
    columns = find_coordinate_columns(header, prefer_grid=bool(crs and crs.is_projected))
    if columns is None:
        raise CoppiceError("no_coordinate_columns", name=name)
    axes = [_only_column(candidates, header, name) for candidates in columns.axes]
    label_column = _find_field(field, header, name)

    lines = list(rows)
    labels = [row[label_column] for row in rows.values()]
    kept = [lines[index] for index in _labelled(labels, name, field)]
    cells = {line: [rows[line][axis] for axis in axes] for line in kept}
    coordinates = _parse_coordinates(cells, columns.notation, name)

    if columns.notation is Notation.DEGREES:
        crs = crs if crs and crs.is_geographic else WGS84
    elif not crs and map_crs:
        is_degrees = map_crs.is_projected and (np.abs(coordinates) <= (180, 90)).all()
        crs = WGS84 if is_degrees else map_crs
        emit(Notice(Message("took_as_degrees" if is_degrees else "took_map_crs", {"name": name})))
    return ReferencePoints(
        name=name,
        coordinates=coordinates,
        crs=crs,
        labels=[rows[line][label_column] for line in kept],
        rows=kept,
        unlabelled=len(rows) - len(kept),
    )


def _labelled(labels: Sequence[str], name: str, field: str) -> list[int]:
    """The indexes of the labels that say something."""
    found = [
        index for index, label in enumerate(labels) if label.strip().casefold() not in _NO_LABEL
    ]
    if not found:
        raise CoppiceError("no_point_labelled", name=name, field=field)
    return found


def _find_field(field: str, fields: Sequence[str], name: str) -> int:
    found = _fields_named(field, fields)
    if not found:
        choices = ", ".join(filter(None, fields))
        raise CoppiceError("no_class_field", name=name, field=field, fields=choices)
    return _only_column(found, fields, name)


def _fields_named(field: str, fields: Sequence[str]) -> list[int]:
    """Case and spacing count only where they tell two fields apart."""

    def bare(text: str) -> str:
        return "".join(text.casefold().replace("_", " ").split())

    exact = [index for index, name in enumerate(fields) if name == field]
    return exact or [index for index, name in enumerate(fields) if bare(name) == bare(field)]


def _only_column(candidates: Sequence[int], header: Sequence[str], name: str) -> int:
    if len(candidates) > 1:
        alike = ", ".join(header[index] for index in candidates)
        raise CoppiceError("columns_alike", name=name, columns=alike)
    return candidates[0]


def _read_text(path: Path) -> str:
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


def _parse_table(text: str, field: str, name: str) -> tuple[list[str], Rows]:
    """The header, and the rows under it, each padded to its width."""
    delimiter, header_line, header = _find_header(text, field, name)
    # A quote that is never closed swallows all that follows, so add a line and see if it survives.
    rows = dict(_split_rows(f"{text}\n{_LAST_LINE}", delimiter, name))
    last_line, last_row = rows.popitem()
    if last_row != [_LAST_LINE]:
        raise CoppiceError("unclosed_quote", name=name, row=last_line)

    body = {}
    for line, row in rows.items():
        if line <= header_line or not any(row) or row == header:
            continue
        if any(row[len(header) :]):
            raise CoppiceError("row_too_long", name=name, row=line, value=delimiter.join(row))
        body[line] = row + [""] * (len(header) - len(row))
    return header, body


def _find_header(text: str, field: str, name: str) -> tuple[str, int, list[str]]:
    """The separator, line and cells of the row that names coordinates, and if possible `field`."""
    candidates = [
        (delimiter, line, row)
        for delimiter in ",;\t|"
        for line, row in islice(_split_rows(text, delimiter, name), _MAX_TITLE_ROWS)
        if find_coordinate_columns(row)
    ]
    if not candidates:
        raise CoppiceError("no_coordinate_columns", name=name)
    for delimiter, line, row in candidates:
        if _fields_named(field, row):
            return delimiter, line, row
    return candidates[0]


def _split_rows(text: str, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, and its cells."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            yield line, [cell.strip() for cell in row]
            line = reader.line_num + 1
    except csv.Error as error:
        raise CoppiceError("unclosed_quote", name=name, row=line) from error


def _parse_coordinates(cells: Rows, notation: Notation, name: str) -> Array:
    mark = decimal_mark(text for texts in cells.values() for text in texts)
    coordinates = []
    for line, texts in cells.items():
        where = {"name": name, "row": line, "value": " | ".join(texts)}
        if notation is Notation.GRID and not mark and any(map(is_ambiguous, texts)):
            raise CoppiceError("unclear_comma", **where)
        try:
            coordinates.append(_parse_point(texts, notation, mark))
        except ValueError as error:
            reason = "not_degrees" if notation is Notation.DEGREES else "not_coordinates"
            raise CoppiceError(reason, **where) from error
    return np.array(coordinates)


def _parse_point(texts: list[str], notation: Notation, mark: str | None) -> tuple[float, float]:
    if notation is Notation.WKT:
        return parse_wkt_point(texts[0])
    east, north = texts
    if notation is Notation.DEGREES:
        return parse_degrees(east, "EW"), parse_degrees(north, "NS")
    return parse_number(east, mark), parse_number(north, mark)
