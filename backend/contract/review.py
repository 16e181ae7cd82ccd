"""A result's review: the verdicts in `review.gpkg`, and which stands where several overlap.

A verdict is about the ground that its shape covers, and not about a patch's number, so it still
holds after a rerun. The backend has its shapes in shapely and the plugin in QGIS, so a shape is
read as WKB, and each half brings its own `Overlay`.
"""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Generic, Optional, Protocol, TypeVar

from .errors import CoppiceError

REVIEW_FILE = "review.gpkg"  # in the result's folder
VERDICTS = "verdicts"  # its one table
REVIEW_FORMAT = 1

ACCEPTED, REJECTED = "accepted", "rejected"
UNDONE = "undone"  # the row stays, so that an earlier result's copy of it is not carried back
UNCHECKED = "unchecked"  # never stored: it is what mapped ground with no verdict is called

TEXT_FIELDS = ("layer", "verdict", "cause", "note", "reviewer", "time", "action")
_REQUIRED_FIELDS = {"format", *TEXT_FIELDS} - {"action"}
_HEADER_BYTES = 8
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)  # by the envelope code in a GeoPackage geometry's flags

Shape = TypeVar("Shape")
OtherShape = TypeVar("OtherShape")


@dataclass(frozen=True)
class Verdict(Generic[Shape]):
    shape: Shape
    layer: str  # the summary's `patch_layer`
    verdict: str
    cause: str
    note: str
    reviewer: str
    time: str
    action: str  # shared by the rows that one Undo takes back
    row: int = 0  # in the file

    @property
    def is_decided(self) -> bool:
        return self.verdict in (ACCEPTED, REJECTED)

    def with_shape(self, shape: OtherShape) -> Verdict[OtherShape]:
        texts = {name: getattr(self, name) for name in TEXT_FIELDS}
        return Verdict(shape, **texts, row=self.row)


@dataclass(frozen=True)
class StoredReview:
    verdicts: tuple[Verdict[bytes], ...]  # earliest first, with those undone; empty WKB is no shape
    crs: Optional[str]  # as WKT; None for imagery with no georeference
    epsg: Optional[int]  # the same system's code, where it has one
    has_all_fields: bool  # a field that the table lacks reads as empty


def read_review(path: Path, timeout: float = 5.0) -> StoredReview:
    """Waits `timeout` seconds for a writer. OSError and sqlite3.Error are the caller's to word."""
    path.stat()  # or SQLite would make an empty file
    try:
        return _read(sqlite3.connect(path, timeout), path)
    except sqlite3.OperationalError as error:
        if "readonly" not in str(error) and "unable to open" not in str(error):
            raise
    # A file that QGIS left in write-ahead mode can't be opened as usual in a read-only folder.
    return _read(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True), path)


def wkb_of(blob: bytes | None) -> bytes:
    """A GeoPackage's geometry, without its header."""
    if not blob:
        return b""
    envelope_code = (blob[3] >> 1) & 0b111
    return blob[_HEADER_BYTES + _ENVELOPE_BYTES[envelope_code] :]


class Overlay(Protocol[Shape]):
    """What resolving overlaps needs of a geometry library. Any shape may be empty."""

    def area(self, shape: Shape) -> float: ...

    def difference(self, shape: Shape, others: Sequence[Shape]) -> Shape:
        """The part of `shape` that lies outside all the others."""


def standing_parts(
    shapes: Sequence[Shape],
    overlay: Overlay[Shape],
    overlaps: Iterable[tuple[int, int]] | None = None,
) -> list[Shape]:
    """The ground that each verdict still decides: where two overlap, the later stands.

    `shapes` are the verdicts', earliest first. `overlaps` are the pairs of indexes that may meet,
    from a spatial index. Without it, every pair is tried.
    """
    if overlaps is None:
        overlaps = combinations(range(len(shapes)), 2)
    later_shapes = defaultdict(list)
    for earlier, later in overlaps:
        if earlier < later:
            later_shapes[earlier].append(shapes[later])
    parts = list(shapes)
    for index, others in later_shapes.items():
        parts[index] = overlay.difference(shapes[index], others)
    return parts


def prevailing_verdict(
    patch: Shape, verdicts: Sequence[Verdict[Shape]], overlay: Overlay[Shape]
) -> Verdict[Shape] | None:
    """The verdict that decides the most of a patch, if between them they decide over half."""
    shapes = [verdict.shape for verdict in verdicts]
    if not shapes or overlay.area(overlay.difference(patch, shapes)) >= overlay.area(patch) / 2:
        return None
    parts = standing_parts(shapes, overlay)
    left_over = [overlay.area(overlay.difference(patch, [part])) for part in parts]
    latest_first = reversed(range(len(verdicts)))  # so that the later wins a tie
    return verdicts[min(latest_first, key=lambda index: left_over[index])]


def _read(connection: sqlite3.Connection, path: Path) -> StoredReview:
    with closing(connection):
        connection.row_factory = sqlite3.Row
        system = connection.execute(
            "SELECT * FROM gpkg_spatial_ref_sys JOIN gpkg_geometry_columns USING (srs_id) "
            "WHERE table_name = ?",
            (VERDICTS,),
        ).fetchone()
        if system is None:
            raise sqlite3.DatabaseError(f"no such table: {VERDICTS}")
        cursor = connection.execute("SELECT rowid AS row_number, * FROM verdicts ORDER BY rowid")
        fields = {column[0] for column in cursor.description}
        rows = [dict(row) for row in cursor]

    verdicts = []
    for row in rows:
        if (row.get("format") or 0) > REVIEW_FORMAT:
            raise CoppiceError("result_too_new", path=str(path))
        number = row["row_number"]
        texts = {name: str(row.get(name) or "") for name in TEXT_FIELDS}
        # A row that was added by hand is an action of its own.
        texts["action"] = texts["action"] or f"{path.parent.name} {number}"
        verdicts.append(Verdict(wkb_of(row[system["column_name"]]), **texts, row=number))

    # A GeoPackage with no CRS names a placeholder.
    has_crs = "undefined" not in system["srs_name"].lower()
    has_code = has_crs and system["organization"].upper() == "EPSG"
    return StoredReview(
        tuple(verdicts),
        crs=system["definition"] if has_crs else None,
        epsg=system["organization_coordsys_id"] if has_code else None,
        has_all_fields=fields >= _REQUIRED_FIELDS,
    )
