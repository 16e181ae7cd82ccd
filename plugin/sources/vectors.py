"""Writes QGIS's features, areas and drawn shapes to files that the backend can read."""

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
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingException,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QVariant

from ...backend.contract.errors import CancelledError
from ..credentials import redact
from ..wording import tr
from .layers import file_stem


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


def enclosed(shape: QgsGeometry) -> QgsGeometry:
    """The ground inside a drawn shape, which may cross itself."""
    polygons = QgsGeometry.collectGeometry(list(valid_polygons(shape)))
    if polygons.isEmpty():
        raise QgsProcessingException(tr("That shape encloses nothing. Draw around some ground."))
    return polygons


_WRITABLE_TYPES = (
    *(QVariant.Bool, QVariant.Int, QVariant.LongLong, QVariant.Double),
    *(QVariant.String, QVariant.Date, QVariant.DateTime, QVariant.Time),
)


@dataclass(frozen=True)
class FeatureCopy:
    """As QGIS shows the layer: with its filter, selection, unsaved edits, joins and CRS."""

    name: str
    crs: QgsCoordinateReferenceSystem
    fields: QgsFields
    # Not an iterator: one that GDAL opens on this thread must not be closed on another.
    source: QgsVectorLayerFeatureSource
    request: QgsFeatureRequest

    @classmethod
    def of(cls, layer: QgsVectorLayer, only: list[int] | None) -> FeatureCopy:
        """Call on the main thread. The layer may then be removed."""
        request = QgsFeatureRequest()
        if only is not None:
            request.setFilterFids(only)
        source = QgsVectorLayerFeatureSource(layer)
        return cls(redact(layer.name()), layer.crs(), layer.fields(), source, request)

    def geometries(self) -> Iterator[QgsGeometry]:
        for feature in self.source.getFeatures(QgsFeatureRequest(self.request).setNoAttributes()):
            yield feature.geometry()

    def write(self, folder: Path, feedback: QgsFeedback) -> str:
        """The file has the layer's name, which messages and the report then quote."""
        folder.mkdir(parents=True, exist_ok=True)
        kept = [index for index, field in enumerate(self.fields) if field.type() in _WRITABLE_TYPES]
        fields = _plain_fields([self.fields.at(index) for index in kept])
        stem = folder / file_stem(self.name)
        path, bounds = write_features(stem, fields, self.crs, self._copies(fields, kept), feedback)
        if bounds is None:
            raise QgsProcessingException(
                tr("{name} has no features. Check the layer's filter and selection.").format(
                    name=self.name
                )
            )
        return str(path)

    def _copies(self, fields: QgsFields, kept: list[int]) -> Iterator[QgsFeature]:
        for feature in self.source.getFeatures(self.request):
            copy = QgsFeature(fields)
            values = feature.attributes()
            if not feature.geometry().isEmpty():
                copy.setGeometry(flattened(feature.geometry()))
            copy.setAttributes([values[index] for index in kept])
            yield copy


def _plain_fields(fields: list[QgsField]) -> QgsFields:
    """Without widths and constraints, and with names that differ in more than their case."""
    plain = QgsFields()
    used = set()
    for field in fields:
        name = field.name()
        while name.casefold() in used:
            name += "_"
        used.add(name.casefold())
        plain.append(QgsField(name, field.type()))
    return plain


@dataclass(frozen=True)
class AreaPolygons:
    """The area to map, from a polygon layer or an extent."""

    geometries: Iterable[QgsGeometry]
    crs: QgsCoordinateReferenceSystem  # if invalid, the imagery's own coordinates

    @classmethod
    def from_extent(cls, extent: QgsRectangle, crs: QgsCoordinateReferenceSystem) -> AreaPolygons:
        # Extra vertices, because straight sides bend in the imagery's CRS.
        return cls([QgsGeometry.fromRect(extent).densifyByCount(32)], crs)

    def write(self, folder: Path, feedback: QgsFeedback) -> tuple[Path, QgsReferencedRectangle]:
        """Write the polygons, and give their file and their bounds."""
        path, bounds = write_features(
            folder / "polygons", QgsFields(), self.crs, self._features(), feedback
        )
        if bounds is None:
            raise QgsProcessingException(
                tr("The area has no polygons. Check the layer's filter and selection.")
            )
        return path, QgsReferencedRectangle(bounds, self.crs)

    def _features(self) -> Iterator[QgsFeature]:
        for geometry in self.geometries:
            for polygon in valid_polygons(geometry):
                feature = QgsFeature()
                feature.setGeometry(polygon)
                yield feature
