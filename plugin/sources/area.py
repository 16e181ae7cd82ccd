"""The area to map, from a polygon layer or an extent, as valid flat polygons in a file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeedback,
    QgsFields,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ...backend.errors import CancelledError
from ..wording import tr


@dataclass(frozen=True)
class Area:
    geometries: Iterable[QgsGeometry]
    crs: QgsCoordinateReferenceSystem  # if invalid, the imagery's own coordinates

    @classmethod
    def from_source(cls, source: QgsProcessingFeatureSource) -> Area:
        """Call on the main thread. The iterator outlives the layer, and is read later."""
        features = source.getFeatures(
            QgsFeatureRequest().setNoAttributes(),
            QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks,
        )

        def geometries(owner: QgsProcessingFeatureSource) -> Iterator[QgsGeometry]:
            # A selection's iterator points into its source, so this holds on to that too.
            for feature in features:
                yield feature.geometry()

        return cls(geometries(source), source.sourceCrs())

    @classmethod
    def from_extent(cls, extent: QgsRectangle, crs: QgsCoordinateReferenceSystem) -> Area:
        # Extra vertices, because straight sides bend in the imagery's CRS.
        return cls([QgsGeometry.fromRect(extent).densifyByCount(32)], crs)

    def write(self, folder: Path, feedback: QgsFeedback) -> tuple[Path, QgsReferencedRectangle]:
        """Write the polygons, and give their file and their bounds."""
        options = QgsVectorFileWriter.SaveVectorOptions()
        path = folder / "polygons.gpkg"
        if not self.crs.isValid():  # which a GeoPackage from GDAL before 3.9 would call degrees
            options.driverName, path = "FlatGeobuf", path.with_suffix(".fgb")
        writer = QgsVectorFileWriter.create(
            str(path),
            QgsFields(),
            QgsWkbTypes.Type.Polygon,
            self.crs,
            QgsCoordinateTransformContext(),
            options,
        )
        bounds = None
        try:
            for geometry in self.geometries:
                if feedback.isCanceled():
                    raise CancelledError
                for polygon in _valid_polygons(geometry):
                    feature = QgsFeature()
                    feature.setGeometry(polygon)
                    if not writer.addFeature(feature):
                        raise QgsProcessingException(
                            tr("The area could not be written to {file}: {reason}").format(
                                file=path, reason=writer.errorMessage()
                            )
                        )
                    bounds = polygon.boundingBox() if bounds is None else bounds
                    bounds.combineExtentWith(polygon.boundingBox())
        finally:
            del writer  # closes the file
        if bounds is None:
            raise QgsProcessingException(
                tr("The area has no polygons. Check the layer's filter and selection.")
            )
        return path, QgsReferencedRectangle(bounds, self.crs)


def _valid_polygons(geometry: QgsGeometry) -> Iterator[QgsGeometry]:
    if geometry.isEmpty():
        return
    flat = QgsGeometry(geometry.constGet().segmentize())
    flat.get().dropZValue()
    flat.get().dropMValue()
    # Part by part, since repairing two parts that overlap would cut the overlap out.
    for part in flat.asGeometryCollection():
        for piece in part.makeValid().asGeometryCollection():
            if piece.type() == QgsWkbTypes.GeometryType.PolygonGeometry:
                yield from piece.asGeometryCollection()
