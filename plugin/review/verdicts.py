"""The review file, as backend/jobs/figures.py defines it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from secrets import token_hex

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsGeometry,
    QgsProcessingException,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...backend.contract.jobs import REVIEW_FILE, REVIEW_FORMAT, VERDICTS
from ...backend.contract.messages import Message
from ..wording import say
from .geopackage import opened, refusal, shape_of
from .result import moved

UNDONE = "undone"  # the row stays, so that an earlier result's copy of it is not carried back
TEXTS = ("layer", "verdict", "cause", "note", "reviewer", "time", "action")
_INSERT = (
    "INSERT INTO {table} (geom, format, layer, verdict, cause, note, reviewer, time, action) "
    "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
)


@dataclass(frozen=True)
class Verdict:
    shape: QgsGeometry
    layer: str
    verdict: str
    cause: str
    note: str
    reviewer: str
    time: str
    action: str  # shared by the rows that one Undo takes back
    row: int = 0  # in the file


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class VerdictFile:
    """Shapes come and go in `crs`, which after a rerun need not be the file's."""

    def __init__(self, folder: Path, crs: QgsCoordinateReferenceSystem) -> None:
        self.path, self._crs = folder / REVIEW_FILE, crs

    def stamp(self) -> tuple[int, int] | None:
        """Changes when the file does. None while there is no file."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    def read(self) -> list[Verdict]:
        """Earliest first, with those that were undone."""
        if self.stamp() is None:
            return []
        with opened(self.path, VERDICTS) as table:
            crs, rows = table.crs(), table.run("SELECT * FROM {table} ORDER BY fid").fetchall()
        verdicts = []
        for row in map(dict, rows):
            if (row.get("format") or 0) > REVIEW_FORMAT:
                too_new = Message("result_too_new", {"path": str(self.path)})
                raise QgsProcessingException(say(too_new))
            texts = {name: str(row.get(name) or "") for name in TEXTS}
            texts["action"] = texts["action"] or f"{self.path.parent.name} {row['fid']}"
            shape = moved(shape_of(row.get("geom")), crs, self._crs)
            verdicts.append(Verdict(shape, **texts, row=row["fid"]))
        return verdicts

    def add(self, verdicts: Sequence[Verdict]) -> list[Verdict]:
        """All or none. Gives them back with their rows."""
        if self.stamp() is not None:
            return self._insert(self.path, verdicts)
        # So that a crash leaves no half-made file. On Windows, one from a temporary folder would
        # stay closed to colleagues.
        draft = self.path.with_name(f".review-{token_hex(4)}.gpkg")
        try:
            self._create(draft)
            saved = self._insert(draft, verdicts)
            draft.rename(self.path)
        except OSError as error:
            raise refusal(self.path, error.strerror or "") from error
        finally:
            with suppress(OSError):
                draft.unlink()
        return saved

    def undo(self, verdicts: Sequence[Verdict]) -> None:
        with opened(self.path, VERDICTS, write=True) as table:
            for verdict in verdicts:
                table.run("UPDATE {table} SET verdict = ? WHERE fid = ?", UNDONE, verdict.row)

    def _insert(self, path: Path, verdicts: Sequence[Verdict]) -> list[Verdict]:
        saved = []
        with opened(path, VERDICTS, write=True) as table:
            table.add_texts(TEXTS)
            crs = table.crs()
            for verdict in verdicts:
                shape = moved(verdict.shape, self._crs, crs)
                shape.convertToMultiType()
                texts = (getattr(verdict, name) for name in TEXTS)
                row = table.run(_INSERT, table.blob(shape), REVIEW_FORMAT, *texts).lastrowid
                saved.append(replace(verdict, row=row or 0))
        return saved

    def _create(self, path: Path) -> None:
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.layerName = VERDICTS
        options.datasourceOptions = ["VERSION=1.2"]  # QGIS 3.22 warns about later ones
        failed, reason, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
            blank_layer(self._crs, "format:integer", *TEXTS),
            str(path),
            QgsCoordinateTransformContext(),
            options,
        )
        if failed:
            raise refusal(self.path, reason)


def blank_layer(crs: QgsCoordinateReferenceSystem, *fields: str) -> QgsVectorLayer:
    options = QgsVectorLayer.LayerOptions()
    options.skipCrsValidation = True
    typed = (field if ":" in field else f"{field}:string(0)" for field in fields)
    layer = QgsVectorLayer("MultiPolygon?field=" + "&field=".join(typed), "", "memory", options)
    layer.setCrs(crs)
    return layer
