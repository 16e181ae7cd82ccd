"""A layer of labels, as a file that the backend can read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeedback,
    QgsField,
    QgsFields,
    QgsMapLayer,
    QgsProcessingException,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ...backend.contract.jobs import LABEL_FIELD, Labels
from ..credentials import redact
from ..wording import tr
from .layers import direct_image, file_stem
from .vectors import flattened, write_features

PURPOSE_PROPERTY = "coppice/labels"  # of a label layer, and kept in the style beside its file


def is_label_layer(layer: QgsMapLayer | None) -> bool:
    """Whether Coppice made it to draw labels in, as against a layer of the user's own."""
    return (
        isinstance(layer, QgsVectorLayer)
        and bool(layer.customProperty(PURPOSE_PROPERTY))
        and LABEL_FIELD in layer.fields().names()
    )


def listable(value: object) -> object:
    """Commas separate the values that mean vegetation, so within one they become semicolons."""
    return value.replace(",", ";") if isinstance(value, str) else value


def mask_labels(layer: QgsRasterLayer, vegetation: str | None) -> Labels:
    """A raster mask as labels. `vegetation` lists the values that mean it."""
    image = direct_image(layer)
    if image is None or image.crs is not None or image.nodata is not None:
        raise QgsProcessingException(
            tr(
                "A mask is read from its file, without the CRS or nodata set in QGIS. Export "
                "{name} as a GeoTIFF, and use that."
            ).format(name=redact(layer.name()))
        )
    return Labels(image.source, vegetation=vegetation)


@dataclass(frozen=True)
class LabelCopy:
    """The features as QGIS shows them, with the layer's filter and its unsaved edits."""

    name: str
    source: QgsVectorLayerFeatureSource
    crs: QgsCoordinateReferenceSystem
    fields: QgsFields
    field: str | None
    vegetation: str | None

    @classmethod
    def of(
        cls,
        layer: QgsVectorLayer,
        crs: QgsCoordinateReferenceSystem,
        field: str | None,
        vegetation: str | None,
    ) -> LabelCopy:
        """Call on the main thread."""
        if is_label_layer(layer):  # the field and values are meant for the user's other layers
            field, vegetation = None, None
        name, fields = redact(layer.name()), QgsFields()
        for kept in _class_fields(layer, field):
            fields.append(QgsField(kept.name(), kept.type()))
        return cls(name, QgsVectorLayerFeatureSource(layer), crs, fields, field, vegetation)

    def write(self, folder: Path, feedback: QgsFeedback) -> tuple[Labels, QgsRectangle]:
        """The labels and their bounds. The file has the layer's name, which messages then quote."""
        folder.mkdir()
        path, bounds = write_features(
            folder / file_stem(self.name), self.fields, self.crs, self._features(), feedback
        )
        if bounds is None:
            raise QgsProcessingException(
                tr("{name} has no labels. Draw some, or check the layer's filter.").format(
                    name=self.name
                )
            )
        return Labels(str(path), self.field, self.vegetation), bounds

    def _features(self) -> Iterator[QgsFeature]:
        for feature in self.source.getFeatures():
            if not feature.geometry().isEmpty():
                copy = QgsFeature(self.fields)
                copy.setGeometry(flattened(feature.geometry()))
                copy.setAttributes([listable(feature[name]) for name in self.fields.names()])
                yield copy


def _class_fields(layer: QgsVectorLayer, chosen: str | None) -> list[QgsField]:
    """The chosen field, else those among which the backend looks for one."""
    fields = layer.fields()
    name = chosen or LABEL_FIELD
    index = fields.lookupField(name)
    if index >= 0 and (chosen or is_label_layer(layer)):
        return [QgsField(name, fields.at(index).type())]
    if chosen:
        raise QgsProcessingException(
            tr("{name} has no field called {field}. Choose one of: {fields}.").format(
                name=redact(layer.name()), field=chosen, fields=", ".join(fields.names())
            )
        )
    keys = layer.primaryKeyAttributes()
    return [field for index, field in enumerate(fields) if index not in keys]
