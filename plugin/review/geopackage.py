"""Reads and writes a GeoPackage's table through SQLite.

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

from ...backend.contract.review import wkb_of
from ..wording import tr

LOCK_TIMEOUT = 2.0  # seconds: the backend locks the file for a moment as it reads
_MAGIC_AND_FLAGS = b"GP\0\1"  # version 1, little-endian, with no envelope
_BOUND_FUNCTIONS = {
    "ST_MinX": QgsRectangle.xMinimum,
    "ST_MaxX": QgsRectangle.xMaximum,
    "ST_MinY": QgsRectangle.yMinimum,
    "ST_MaxY": QgsRectangle.yMaximum,
}


class GeoPackageTable:
    """One table, for the length of a transaction. `open_table` gives it."""

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self.name = name
        self._connection = connection
        self._identifiers = {"table": _quoted(name), "index": _quoted(f"rtree_{name}_geom")}

    def execute(self, query: str, *values: object) -> sqlite3.Cursor:
        """In the query, {table} is this table and {index} is its spatial index."""
        return self._connection.execute(query.format(**self._identifiers), values)

    def add_text_columns(self, columns: Sequence[str]) -> None:
        """Adds those that it lacks."""
        present = {column["name"] for column in self.execute("PRAGMA table_info({table})")}
        for column in columns:
            if column not in present:
                self.execute("ALTER TABLE {table} ADD COLUMN " + _quoted(column) + " TEXT")

    def crs(self) -> QgsCoordinateReferenceSystem:
        """Invalid where the table has none."""
        system = self._reference_system()
        if "undefined" in system["srs_name"].lower():
            return QgsCoordinateReferenceSystem()
        return QgsCoordinateReferenceSystem.fromWkt(system["definition"])

    def blob(self, shape: QgsGeometry) -> bytes:
        """The shape, as this table's geometry column stores it."""
        srs_id = struct.pack("<i", self._reference_system()["srs_id"])
        return _MAGIC_AND_FLAGS + srs_id + bytes(shape.asWkb())

    def _reference_system(self) -> sqlite3.Row:
        query = (
            "SELECT * FROM gpkg_spatial_ref_sys JOIN gpkg_geometry_columns USING (srs_id) "
            "WHERE table_name = ?"
        )
        system = self.execute(query, self.name).fetchone()
        if system is None:
            raise sqlite3.DatabaseError(f"no such table: {self.name}")
        return system


@contextmanager
def open_table(path: Path, name: str, write: bool = False) -> Iterator[GeoPackageTable]:
    """One transaction: what is written inside it is saved whole, or not at all."""
    with explaining_errors(path, write):
        path.stat()  # or SQLite would make an empty file
        with closing(sqlite3.connect(path, LOCK_TIMEOUT, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            _add_spatial_functions(connection)
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield GeoPackageTable(connection, name)
            connection.commit()
            if write:  # QGIS may have it open with a write-ahead log, which a copy would miss
                connection.execute("PRAGMA wal_checkpoint")


@contextmanager
def explaining_errors(path: Path, write: bool) -> Iterator[None]:
    """Turns an error of SQLite's or the system's into one that tells the user what to check."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        explain = write_error if write else read_error
        raise explain(path, reason) from error


def read_error(path: Path, reason: str) -> QgsProcessingException:
    text = tr(
        "{path} cannot be read. Check that it is there, and that no other program has it open. "
        "({reason})"
    )
    return QgsProcessingException(text.format(path=path, reason=reason))


def write_error(path: Path, reason: str) -> QgsProcessingException:
    text = tr(
        "That was not saved. Check that {path} and its folder are not read-only, and that no "
        "other program has the file open, then try again. ({reason})"
    )
    return QgsProcessingException(text.format(path=path, reason=reason))


def shape_from_blob(blob: bytes | None) -> QgsGeometry:
    return shape_from_wkb(wkb_of(blob))


def shape_from_wkb(wkb: bytes) -> QgsGeometry:
    shape = QgsGeometry()
    if wkb:
        shape.fromWkb(wkb)
    return shape


def _add_spatial_functions(connection: sqlite3.Connection) -> None:
    """A spatial index's triggers call these, and plain SQLite lacks them."""
    connection.create_function("ST_IsEmpty", 1, lambda blob: shape_from_blob(blob).isEmpty())
    for function in _BOUND_FUNCTIONS:
        connection.create_function(function, 1, partial(_bound, function))


def _bound(function: str, blob: bytes) -> float:
    return _BOUND_FUNCTIONS[function](shape_from_blob(blob).boundingBox())


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
