"""A vector layer with its attributes, as a file that the backend can read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureIterator,
    QgsFeatureRequest,
    QgsFeedback,
    QgsField,
    QgsFields,
    QgsProcessingException,
    QgsProcessingFeatureSource,
)
from qgis.PyQt.QtCore import QVariant

from ..credentials import redact
from ..wording import tr
from .layers import file_stem
from .vectors import flattened, write_features

_PLAIN = (
    *(QVariant.Bool, QVariant.Int, QVariant.LongLong, QVariant.Double),
    *(QVariant.String, QVariant.Date, QVariant.DateTime, QVariant.Time),
)


@dataclass(frozen=True)
class FeatureCopy:
    """As QGIS shows the layer: with its filter, selection, unsaved edits, joins and CRS."""

    name: str
    crs: QgsCoordinateReferenceSystem
    fields: QgsFields
    rows: QgsFeatureIterator  # it outlives the layer, and is read once
    owner: QgsProcessingFeatureSource  # which a selection's iterator points into

    @classmethod
    def of(cls, source: QgsProcessingFeatureSource) -> FeatureCopy:
        """Call on the main thread."""
        unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        rows = source.getFeatures(QgsFeatureRequest(), unchecked)
        return cls(redact(source.sourceName()), source.sourceCrs(), source.fields(), rows, source)

    def write(self, folder: Path, feedback: QgsFeedback) -> str:
        """The file has the layer's name, which messages and the report then quote."""
        folder.mkdir(parents=True, exist_ok=True)
        kept = [index for index, field in enumerate(self.fields) if field.type() in _PLAIN]
        fields = _bare([self.fields.at(index) for index in kept])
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
        for feature in self.rows:
            copy, values = QgsFeature(fields), feature.attributes()
            if not feature.geometry().isEmpty():
                copy.setGeometry(flattened(feature.geometry()))
            copy.setAttributes([values[index] for index in kept])
            yield copy


def _bare(fields: list[QgsField]) -> QgsFields:
    """Without widths and constraints, and with names that differ in more than their case."""
    bare, used = QgsFields(), set()
    for field in fields:
        name = field.name()
        while name.casefold() in used:
            name += "_"
        used.add(name.casefold())
        bare.append(QgsField(name, field.type()))
    return bare
