"""A result as the review sees it: where it lies, and its patches.

Patches are read one at a time, or through the spatial index, so that a key press takes no longer
when there are 100,000 of them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsProject,
    QgsRectangle,
)
from qgis.PyQt import sip

from ...backend.contract.errors import CoppiceError
from ...backend.contract.kinds import KINDS
from ...backend.contract.results.scenes import Scenes
from ...backend.contract.results.summary import SUMMARY, Layer, Result, Summary
from ..layers.names import by_kind
from ..layers.results import raster_layer
from ..wording import tr
from .geopackage import GeoPackageTable, open_table, read_error, shape_from_blob

PatchKey = tuple[str, int]  # the patch's table, and its row

# The orders of a review, as queries that give each patch's rank and row.
LARGEST_FIRST = "SELECT -hectares, fid FROM {table}"
LEAST_CERTAIN_FIRST = "SELECT confidence - 1e-9 * hectares, fid FROM {table}"  # ties: the largest
_IN_BOX = (
    "SELECT fid, geom FROM {index} CROSS JOIN {table} ON fid = id "
    "WHERE minx < ? AND maxx > ? AND miny < ? AND maxy > ?"
)


@dataclass(frozen=True)
class MappedPatch:
    key: PatchKey
    shape: QgsGeometry
    hectares: float
    confidence: float
    dates: tuple[str, ...]  # the clear dates around the change, which may lie outside its period

    @property
    def layer(self) -> str:
        return self.key[0]


@dataclass(frozen=True)
class LocatedResult(Result):
    """A result, with its place in QGIS's terms. It holds no file open."""

    crs: QgsCoordinateReferenceSystem  # invalid for imagery with no georeference
    extent: QgsRectangle
    pixel_size: float  # in the CRS's units

    @classmethod
    def of(cls, folder: Path, summary: Summary) -> LocatedResult:
        """Takes the place from the first mask."""
        path = folder / summary.layers[0].path
        mask = raster_layer(path, "")
        try:
            if not mask.isValid():
                raise read_error(path, tr("QGIS cannot open it"))
            return cls(folder, summary, mask.crs(), mask.extent(), mask.rasterUnitsPerPixelX())
        finally:
            sip.delete(mask)  # now, since on Windows it locks the file

    @cached_property
    def changes(self) -> dict[str, Layer]:
        """The layers that can be reviewed, by `patch_layer`, in drawing order."""
        kinds = by_kind(self.summary.changes)
        return {layer.patch_layer: layer for layers in kinds.values() for layer in layers}

    @cached_property
    def scenes(self) -> Scenes:
        return Scenes(self.summary)

    def patch_keys(self, layers: Sequence[str], order: str) -> list[PatchKey]:
        """All the patches of these layers, in one of the orders above."""
        ranked: list[tuple[float, PatchKey]] = []
        for layer in layers:
            with open_table(self.patches_path, layer) as table:
                ranked += [(rank, (layer, row)) for rank, row in table.execute(order)]
        ranked.sort(key=itemgetter(0))
        return [key for _, key in ranked]

    def read_patch(self, key: PatchKey) -> MappedPatch:
        layer, fid = key
        with open_table(self.patches_path, layer) as table:
            row = table.execute("SELECT * FROM {table} WHERE fid = ?", fid).fetchone()
        if row is None:
            raise read_error(self.patches_path, tr("its patches have changed"))
        kind = KINDS[self.changes[layer].kind]
        dates = tuple(row[field] for field in kind.date_fields)
        shape = shape_from_blob(row["geom"])
        return MappedPatch(key, shape, row["hectares"], row["confidence"], dates)


def patches_near(
    table: GeoPackageTable, shape: QgsGeometry
) -> Iterator[tuple[PatchKey, QgsGeometry]]:
    """The patches whose bounding boxes overlap the shape's."""
    box = shape.boundingBox()
    bounds = box.xMaximum(), box.xMinimum(), box.yMaximum(), box.yMinimum()
    for fid, blob in table.execute(_IN_BOX, *bounds):
        yield (table.name, fid), shape_from_blob(blob)


def read_summary(folder: Path) -> Summary | None:
    """None unless the folder holds a result that this release can read."""
    try:
        return Summary.read(folder)
    except CoppiceError:
        return None


def written_at(folder: Path) -> int:
    """When the folder's result was made, in nanoseconds, or 0 if it has none."""
    try:
        return (folder / SUMMARY).stat().st_mtime_ns
    except OSError:
        return 0


def reprojected(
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
