"""The label layer: what its classes are called, and the GeoPackage that each label is saved to."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsDefaultValue,
    QgsEditorWidgetSetup,
    QgsFeature,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingException,
    QgsProject,
    QgsRendererCategory,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ...backend.contract import kinds
from ...backend.contract.jobs import COMPLETE, LABEL_FIELD, OTHER, VEGETATION
from ..sources.labels import PURPOSE_PROPERTY, is_label_layer
from ..sources.vectors import enclosed
from ..wording import tr

# Labels teach one purpose: VEGETATION, or this. Under either, a label with the value VEGETATION
# marks what the model should find.
CLEARING = kinds.CLEARING


def class_names(purpose: str) -> dict[str, str]:
    if purpose == CLEARING:
        return {
            VEGETATION: tr("Cleared"),
            OTHER: tr("Not cleared"),
            COMPLETE: tr("All of this area is checked"),
        }
    return {
        VEGETATION: tr("Vegetation"),
        OTHER: tr("Not vegetation"),
        COMPLETE: tr("All of this area is labelled"),
    }


def class_tips(purpose: str) -> dict[str, str]:
    if purpose == CLEARING:
        return {
            VEGETATION: tr("Draw on trees and shrubs that stood before, and are gone after."),
            OTHER: tr("Draw on what only looks cleared: harvests, shadows and fallen leaves."),
            COMPLETE: tr(
                "Draw around ground in which you have labelled all the clearing. The rest of it "
                "then counts in full as not cleared. Elsewhere, it counts only a little."
            ),
        }
    return {
        VEGETATION: tr("Draw on what the model should map, such as trees and shrubs."),
        OTHER: tr("Draw on what it should not: fields, grass, roads, roofs and water."),
        COMPLETE: tr(
            "Draw around ground in which you have labelled all the vegetation. The rest of it "
            "then counts as not vegetation. Elsewhere, ground with no label is unknown."
        ),
    }


def class_colours(purpose: str) -> dict[str, str]:
    """What is taught has its colour in the results. The others are from the same palette."""
    other = "#0072b2" if purpose == CLEARING else "#e69f00"
    return {VEGETATION: kinds.KINDS[purpose].colour, OTHER: other, COMPLETE: "#56b4e9"}


_PURPOSE_FIELD = "teaches"  # each label's purpose, in case the file loses its style


def purpose_of(layer: QgsMapLayer) -> str | None:
    """What its labels were drawn to teach. None for a layer of the user's own."""
    if is_label_layer(layer):
        return CLEARING if layer.customProperty(PURPOSE_PROPERTY) == CLEARING else VEGETATION
    if isinstance(layer, QgsVectorLayer) and _PURPOSE_FIELD in layer.fields().names():
        for label in layer.getFeatures(QgsFeatureRequest().setLimit(1)):
            if label[_PURPOSE_FIELD] in (VEGETATION, CLEARING):
                return label[_PURPOSE_FIELD]
    return None


def create_label_layer(
    path: Path, crs: QgsCoordinateReferenceSystem, purpose: str
) -> QgsVectorLayer:
    """Make the file, and add it at the top of the project.

    An invalid CRS stands for the imagery's own coordinates.
    """
    project = QgsProject.instance()
    options = QgsVectorLayer.LayerOptions()
    options.skipCrsValidation = True
    fields = f"field={LABEL_FIELD}:string&field={_PURPOSE_FIELD}:string"
    blank = QgsVectorLayer(f"MultiPolygon?{fields}", "", "memory", options)
    blank.setCrs(crs)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        failed, reason, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
            blank, str(path), project.transformContext(), QgsVectorFileWriter.SaveVectorOptions()
        )
    except OSError as error:
        failed, reason = True, error.strerror
    if failed:
        raise QgsProcessingException(
            tr(
                "A label layer cannot be made in {folder}. Save the project in a folder that you "
                "can write to. ({reason})"
            ).format(folder=path.parent, reason=reason)
        )
    layer = QgsVectorLayer(str(path), path.stem, "ogr", options)
    layer.setCrs(crs)
    layer.setCustomProperty(PURPOSE_PROPERTY, purpose)
    _style(layer, purpose)
    layer.saveNamedStyle(str(path.with_suffix(".qml")))
    project.addMapLayer(layer, False)
    project.layerTreeRoot().insertLayer(0, layer)
    return layer


def save_label(layer: QgsVectorLayer, shape: QgsGeometry, kind: str) -> int:
    """Save straight to the file, leaving the user's own edits alone, and give the label's id."""
    provider = layer.dataProvider()
    geometry = enclosed(shape)
    geometry.convertToMultiType()
    feature = QgsFeature(provider.fields())
    feature.setGeometry(geometry)
    feature[LABEL_FIELD] = kind
    if _PURPOSE_FIELD in provider.fields().names():
        feature[_PURPOSE_FIELD] = purpose_of(layer)
    saved, features = provider.addFeatures([feature])
    _show_change(layer, saved)
    return features[0].id()


def delete_label(layer: QgsVectorLayer, label_id: int) -> None:
    _show_change(layer, layer.dataProvider().deleteFeatures([label_id]))


def _show_change(layer: QgsVectorLayer, saved: bool) -> None:
    if not saved:
        raise QgsProcessingException(
            tr(
                "{name} could not be saved. Check that its file is there, and is not read-only or "
                "open in another program."
            ).format(name=layer.name())
        )
    layer.updateExtents()
    layer.triggerRepaint()


def _style(layer: QgsVectorLayer, purpose: str) -> None:
    names = class_names(purpose)
    colours = class_colours(purpose)
    categories = []
    for kind, name in names.items():
        outline = {"outline_color": "white", "outline_width": "0.35"}  # green on forest needs it
        if kind == COMPLETE:  # it surrounds other labels, which must show
            outline = {"style": "no", "outline_color": colours[kind], "outline_width": "0.8"}
        symbol = QgsFillSymbol.createSimple(outline)
        fill = QColor(colours[kind])
        fill.setAlpha(140)
        symbol.setColor(fill)
        categories.append(QgsRendererCategory(kind, symbol, name))
    layer.setRenderer(QgsCategorizedSymbolRenderer(LABEL_FIELD, categories))
    # For those who edit it with QGIS's own tools.
    choices = {"map": [{name: kind} for kind, name in names.items()]}
    field = layer.fields().indexOf(LABEL_FIELD)
    layer.setEditorWidgetSetup(field, QgsEditorWidgetSetup("ValueMap", choices))
    field = layer.fields().indexOf(_PURPOSE_FIELD)
    layer.setDefaultValueDefinition(field, QgsDefaultValue(f"'{purpose}'"))
    layer.setEditorWidgetSetup(field, QgsEditorWidgetSetup("Hidden", {}))
