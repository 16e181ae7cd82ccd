"""Writes QGIS's features, areas and drawn shapes to files that the backend can read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeedback,
    QgsFields,
    QgsGeometry,
    QgsProcessingException,
    QgsRectangle,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ...backend.contract.errors import CancelledError
from ..wording import tr


def flattened(geometry: QgsGeometry) -> QgsGeometry:
    """With straight sides, in two dimensions."""
    flat = QgsGeometry(geometry.constGet().segmentize())
    flat.get().dropZValue()
    flat.get().dropMValue()
    return flat


def valid_polygons(geometry: QgsGeometry) -> Iterator[QgsGeometry]:
    """A geometry's polygons, repaired, without any lines or points that the repair leaves."""
    if geometry.isEmpty():
        return
    # Part by part, since repairing two parts that overlap would cut the overlap out.
    for part in flattened(geometry).asGeometryCollection():
        for piece in part.makeValid().asGeometryCollection():
            if piece.type() == QgsWkbTypes.GeometryType.PolygonGeometry:
                yield from piece.asGeometryCollection()


def write_features(
    stem: Path,
    fields: QgsFields,
    crs: QgsCoordinateReferenceSystem,
    features: Iterable[QgsFeature],
    feedback: QgsFeedback,
) -> tuple[Path, QgsRectangle | None]:
    """Write a file with this stem. Gives its path, and the bounds of its features if it has any."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    if crs.isValid():
        path = Path(f"{stem}.gpkg")
        # Names that none of the user's fields will have.
        options.layerOptions = ["FID=coppice_fid", "GEOMETRY_NAME=coppice_shape"]
    else:
        # Before GDAL 3.9, a GeoPackage with no CRS reads as being in degrees.
        path = Path(f"{stem}.fgb")
        options.driverName = "FlatGeobuf"
        options.layerOptions = ["SPATIAL_INDEX=NO"]  # an index reorders the features
    writer = QgsVectorFileWriter.create(
        str(path), fields, QgsWkbTypes.Type.Unknown, crs, QgsCoordinateTransformContext(), options
    )
    bounds = None
    try:
        for feature in features:
            if feedback.isCanceled():
                raise CancelledError
            if not writer.addFeature(feature):
                raise QgsProcessingException(
                    tr("The features could not be written to {file}: {reason}").format(
                        file=path, reason=writer.errorMessage()
                    )
                )
            box = feature.geometry().boundingBox()
            bounds = box if bounds is None else bounds
            bounds.combineExtentWith(box)
    finally:
        del writer  # closes the file
    return path, bounds
