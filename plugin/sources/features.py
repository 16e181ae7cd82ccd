"""A vector layer with its attributes, as a file that the backend can read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeedback,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingException,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)
from qgis.PyQt.QtCore import QVariant

from ..credentials import redact
from ..wording import tr
from .layers import file_stem
from .vectors import flattened, write_features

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
