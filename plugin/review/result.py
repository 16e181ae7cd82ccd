"""A result's folder and summary, with the ground that it covers."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
)
from qgis.PyQt import sip

from ...backend.contract.errors import CoppiceError
from ...backend.contract.results.summary import Summary
from ..layers.names import by_kind
from ..wording import tr
from .geopackage import refusal

Entry = dict[str, Any]  # one of the summary's layers
_SUMMARY = "summary.json"


@dataclass(frozen=True)
class Result:
    folder: Path
    summary: dict[str, Any]
    crs: QgsCoordinateReferenceSystem  # invalid for imagery with no georeference
    extent: QgsRectangle
    pixel: float  # its side, in the CRS's units

    @classmethod
    def of(cls, folder: Path, summary: dict[str, Any]) -> Result:
        path = folder / summary["layers"][0]["path"]
        options = QgsRasterLayer.LayerOptions(False)
        options.skipCrsValidation = True
        mask = QgsRasterLayer(str(path), "", "gdal", options)
        try:
            if not mask.isValid():
                raise refusal(path, tr("QGIS cannot open it"), write=False)
            return cls(folder, summary, mask.crs(), mask.extent(), mask.rasterUnitsPerPixelX())
        finally:
            sip.delete(mask)  # now, since on Windows it locks the file

    def changes(self) -> dict[str, Entry]:
        """By `patch_layer`, clearing first."""
        kinds = (entries for kind, entries in by_kind(self.summary).items() if kind != "vegetation")
        return {entry["patch_layer"]: entry for entries in kinds for entry in entries}


def read_summary(folder: Path) -> Summary | None:
    """None unless the folder holds a result."""
    try:
        return Summary.read(folder)
    except CoppiceError:
        return None


def written(folder: Path) -> int:
    """When its result was made, or 0 if it has none."""
    try:
        return (folder / _SUMMARY).stat().st_mtime_ns
    except OSError:
        return 0


def moved(
    shape: QgsGeometry, source: QgsCoordinateReferenceSystem, target: QgsCoordinateReferenceSystem
) -> QgsGeometry:
    """A copy, which is empty if it can't be projected. With no CRS, coordinates stay the same."""
    shape = QgsGeometry(shape)
    if source.isValid() and target.isValid() and source != target:
        try:
            shape.transform(QgsCoordinateTransform(source, target, QgsProject.instance()))
        except QgsCsException:
            return QgsGeometry()
    return shape
