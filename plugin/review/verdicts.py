"""Saves verdicts in a result's review file, and carries them over to a rerun.

The contract's `review` module defines the file, and reads it.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from operator import attrgetter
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

from ...backend.contract.errors import CoppiceError
from ...backend.contract.results.summary import Summary
from ...backend.contract.review import (
    REVIEW_FILE,
    REVIEW_FORMAT,
    TEXT_FIELDS,
    UNDONE,
    VERDICTS,
    Verdict,
    read_review,
)
from ..wording import say, tr
from .geopackage import LOCK_TIMEOUT, explaining_errors, open_table, shape_from_wkb, write_error
from .result import LocatedResult, read_summary, reprojected, written_at

QgisVerdict = Verdict[QgsGeometry]
_INSERT = (
    "INSERT INTO {table} (geom, format, layer, verdict, cause, note, reviewer, time, action) "
    "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
)


class VerdictFile:
    """A folder's review file. Shapes come and go in `crs`, which need not be the file's own."""

    def __init__(self, folder: Path, crs: QgsCoordinateReferenceSystem) -> None:
        self.path = folder / REVIEW_FILE
        self._crs = crs

    def exists(self) -> bool:
        return self.stamp() is not None

    def stamp(self) -> tuple[int, int] | None:
        """A value that changes when the file does. None while there is no file."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    def read(self) -> list[QgisVerdict]:
        """Every verdict, earliest first, with those that were undone."""
        if not self.exists():
            return []
        try:
            with explaining_errors(self.path, write=False):
                stored = read_review(self.path, LOCK_TIMEOUT)
        except CoppiceError as error:
            raise QgsProcessingException(say(error.message)) from error
        file_crs = QgsCoordinateReferenceSystem.fromWkt(stored.crs or "")
        verdicts = []
        for verdict in stored.verdicts:
            shape = reprojected(shape_from_wkb(verdict.shape), file_crs, self._crs)
            verdicts.append(verdict.with_shape(shape))
        return verdicts

    def add(self, verdicts: Sequence[QgisVerdict]) -> list[QgisVerdict]:
        """Saves all of them or none, and returns them with their rows."""
        if self.exists():
            return self._insert(self.path, verdicts)
        # A new file is made under another name, so that a crash leaves no half-made one. It is
        # made here, since on Windows one from a temporary folder would stay closed to colleagues.
        draft = self.path.with_name(f".review-{token_hex(4)}.gpkg")
        try:
            with explaining_errors(self.path, write=True):
                self._create(draft)
                saved = self._insert(draft, verdicts)
                draft.rename(self.path)
        finally:
            with suppress(OSError):
                draft.unlink()
        return saved

    def undo(self, verdicts: Sequence[QgisVerdict]) -> None:
        """Marks their rows as undone."""
        with open_table(self.path, VERDICTS, write=True) as table:
            for verdict in verdicts:
                table.execute("UPDATE {table} SET verdict = ? WHERE fid = ?", UNDONE, verdict.row)

    def _insert(self, path: Path, verdicts: Sequence[QgisVerdict]) -> list[QgisVerdict]:
        saved = []
        with open_table(path, VERDICTS, write=True) as table:
            table.add_text_columns(TEXT_FIELDS)
            file_crs = table.crs()
            for verdict in verdicts:
                shape = reprojected(verdict.shape, self._crs, file_crs)
                shape.convertToMultiType()
                texts = [getattr(verdict, name) for name in TEXT_FIELDS]
                cursor = table.execute(_INSERT, table.blob(shape), REVIEW_FORMAT, *texts)
                saved.append(replace(verdict, row=cursor.lastrowid or 0))
        return saved

    def _create(self, path: Path) -> None:
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.layerName = VERDICTS
        options.datasourceOptions = ["VERSION=1.2"]  # QGIS 3.22 warns about later ones
        template = memory_layer(self._crs, "format:integer", *TEXT_FIELDS)
        failed, reason, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
            template, str(path), QgsCoordinateTransformContext(), options
        )
        if failed:
            raise write_error(self.path, reason)


def carry_over(result: LocatedResult, others: Iterable[Path]) -> str:
    """Gives a result with no review the verdicts of earlier results for the same dates and area.

    It looks in the folders `others`, and in those beside the result's. Returns a sentence that
    says what was carried over, or "" if nothing was.
    """
    target = VerdictFile(result.folder, result.crs)
    if target.exists():
        return ""
    found = {folder: _verdicts_for(result, folder) for folder in _earlier_folders(result, others)}

    # A verdict that was carried before is in several files, and may be undone in one of them.
    undone = {
        verdict.action: verdict
        for verdicts in found.values()
        for verdict in verdicts
        if verdict.verdict == UNDONE
    }
    seen_actions = set(undone)
    taken = {}
    for folder, verdicts in reversed(found.items()):  # so that the newest copy is taken
        taken[folder] = [
            verdict
            for verdict in verdicts
            if verdict.is_decided and verdict.action not in seen_actions
        ]
        seen_actions.update(verdict.action for verdict in verdicts)
    carried = list(heapq.merge(*taken.values(), key=attrgetter("time")))
    if not carried:
        return ""
    target.add([*undone.values(), *carried])
    return tr("Verdicts carried over from {results}: {count}.").format(
        results=", ".join(folder.name for folder, verdicts in taken.items() if verdicts),
        count=len({verdict.action for verdict in carried}),
    )


def timestamp() -> str:
    """The local time, with its offset, as verdicts and labels store it."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


def memory_layer(crs: QgsCoordinateReferenceSystem, *fields: str) -> QgsVectorLayer:
    """An empty layer of polygons. A field is "name:type", or only a name for text."""
    options = QgsVectorLayer.LayerOptions()
    options.skipCrsValidation = True
    typed = [field if ":" in field else f"{field}:string(0)" for field in fields]
    definition = "MultiPolygon?" + "&".join(f"field={field}" for field in typed)
    layer = QgsVectorLayer(definition, "", "memory", options)
    layer.setCrs(crs)
    return layer


def _earlier_folders(result: LocatedResult, others: Iterable[Path]) -> list[Path]:
    """Oldest first."""
    beside = [path.parent for path in result.folder.parent.glob(f"*/{REVIEW_FILE}")]
    made = written_at(result.folder)
    earlier = [folder for folder in {*others, *beside} if 0 < written_at(folder) < made]
    return sorted(earlier, key=written_at)


def _verdicts_for(result: LocatedResult, folder: Path) -> list[QgisVerdict]:
    """The folder's verdicts that are about the result's layers and area."""
    summary = read_summary(folder)
    if summary is None or not any(layer.patch_layer in result.changes for layer in summary.layers):
        return []
    # Without a georeference, all imagery has much the same coordinates.
    if not result.crs.isValid() and _sources(summary) != _sources(result.summary):
        return []
    return [
        verdict
        for verdict in VerdictFile(folder, result.crs).read()
        if verdict.layer in result.changes and verdict.shape.intersects(result.extent)
    ]


def _sources(summary: Summary) -> list[tuple[str, ...]]:
    return [image.sources for image in summary.images]
