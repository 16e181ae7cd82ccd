"""A GeoPackage's table, through SQLite.

A QGIS layer would keep the file open, which on Windows blocks a rerun, and would not make several
edits all or nothing. Here the file is open only for one transaction.
"""

from __future__ import annotations

import sqlite3
import struct
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsProcessingException,
    QgsRectangle,
)

from ..wording import tr

_PATIENCE_SECONDS = 2.0  # the backend locks the file for a moment as it reads
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)
_BOUNDS = {
    "ST_MinX": QgsRectangle.xMinimum,
    "ST_MaxX": QgsRectangle.xMaximum,
    "ST_MinY": QgsRectangle.yMinimum,
    "ST_MaxY": QgsRectangle.yMaximum,
}


class Table:
    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._connection, self.name = connection, name
        self._names = {"table": _quoted(name), "index": _quoted(f"rtree_{name}_geom")}

    def run(self, query: str, *values: object) -> sqlite3.Cursor:
        """In the query, {table} is this table and {index} is its spatial index."""
        return self._connection.execute(query.format(**self._names), values)

    def add_texts(self, columns: Sequence[str]) -> None:
        """Those that it lacks."""
        present = {column["name"] for column in self.run("PRAGMA table_info({table})")}
        for column in columns:
            if column not in present:
                self.run("ALTER TABLE {table} ADD COLUMN " + _quoted(column) + " TEXT")

    def crs(self) -> QgsCoordinateReferenceSystem:
        system = self._system()
        if "undefined" in system["srs_name"].lower():
            return QgsCoordinateReferenceSystem()
        return QgsCoordinateReferenceSystem.fromWkt(system["definition"])

    def blob(self, shape: QgsGeometry) -> bytes:
        return b"GP\0\1" + struct.pack("<i", self._system()["srs_id"]) + bytes(shape.asWkb())

    def _system(self) -> sqlite3.Row:
        query = (
            "SELECT * FROM gpkg_spatial_ref_sys JOIN gpkg_geometry_columns USING (srs_id) "
            "WHERE table_name = ?"
        )
        if (system := self.run(query, self.name).fetchone()) is None:
            raise sqlite3.DatabaseError(f"no such table: {self.name}")
        return system


@contextmanager
def opened(path: Path, name: str, write: bool = False) -> Iterator[Table]:
    """What is written inside is saved whole, or not at all."""
    try:
        path.stat()  # else SQLite would make an empty file
        with closing(sqlite3.connect(path, _PATIENCE_SECONDS, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            # A spatial index's triggers call these.
            connection.create_function("ST_IsEmpty", 1, lambda blob: shape_of(blob).isEmpty())
            for function in _BOUNDS:
                connection.create_function(function, 1, partial(_bound, function))
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield Table(connection, name)
            connection.commit()
            if write:  # QGIS may have it open with a write-ahead log, which a copy would miss
                connection.execute("PRAGMA wal_checkpoint")
    except (sqlite3.Error, OSError) as error:
        raise refusal(path, getattr(error, "strerror", None) or str(error), write) from error


def refusal(path: Path, reason: str, write: bool = True) -> QgsProcessingException:
    unsaved = tr(
        "That was not saved. Check that {path} and its folder are not read-only, and that no "
        "other program has the file open, then try again. ({reason})"
    )
    unread = tr(
        "{path} cannot be read. Check that it is there, and that no other program has it open. "
        "({reason})"
    )
    return QgsProcessingException((unsaved if write else unread).format(path=path, reason=reason))


def shape_of(blob: bytes | None) -> QgsGeometry:
    shape = QgsGeometry()
    if blob:
        shape.fromWkb(blob[8 + _ENVELOPE_BYTES[blob[3] >> 1 & 7] :])
    return shape


def _bound(function: str, blob: bytes) -> float:
    return _BOUNDS[function](shape_of(blob).boundingBox())


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
