"""The label layer: a styled GeoPackage, to which each label is saved as it is drawn."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsEditorWidgetSetup,
    QgsFeature,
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

from ...backend.jobs import COMPLETE, LABEL_FIELD, OTHER, VEGETATION
from ..sources.vectors import valid_polygons
from ..wording import tr

# From Okabe and Ito's palette, as the results' colours are.
COLOURS = {VEGETATION: "#009e73", OTHER: "#e69f00", COMPLETE: "#56b4e9"}
_LABELS = "coppice/labels"  # set on a label layer, and kept in the style beside its file


def class_names() -> dict[str, str]:
    return {
        VEGETATION: tr("Vegetation"),
        OTHER: tr("Not vegetation"),
        COMPLETE: tr("All of this area is labelled"),
    }


def is_label_layer(layer: QgsMapLayer | None) -> bool:
    return (
        isinstance(layer, QgsVectorLayer)
        and bool(layer.customProperty(_LABELS))
        and LABEL_FIELD in layer.fields().names()
    )


def create_label_layer(path: Path, crs: QgsCoordinateReferenceSystem) -> QgsVectorLayer:
    """At the top of the project. An invalid CRS stands for the imagery's own coordinates."""
    project, options = QgsProject.instance(), QgsVectorLayer.LayerOptions()
    options.skipCrsValidation = True
    blank = QgsVectorLayer(f"MultiPolygon?field={LABEL_FIELD}:string", "", "memory", options)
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
    layer.setCustomProperty(_LABELS, True)
    _style(layer)
    layer.saveNamedStyle(str(path.with_suffix(".qml")))
    project.addMapLayer(layer, False)
    project.layerTreeRoot().insertLayer(0, layer)
    return layer


def save_label(layer: QgsVectorLayer, shape: QgsGeometry, kind: str) -> int:
    """Straight to the file, which leaves any edits of the user's own as they are. Gives its id."""
    polygons = list(valid_polygons(shape))
    if not polygons:
        raise QgsProcessingException(tr("That shape encloses nothing. Draw around some ground."))
    provider, geometry = layer.dataProvider(), QgsGeometry.collectGeometry(polygons)
    geometry.convertToMultiType()
    feature = QgsFeature(provider.fields())
    feature.setGeometry(geometry)
    feature[LABEL_FIELD] = kind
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


def _style(layer: QgsVectorLayer) -> None:
    categories = []
    for kind, name in class_names().items():
        outline = {"outline_color": "white", "outline_width": "0.35"}  # green on forest needs it
        if kind == COMPLETE:  # it surrounds other labels, which must show
            outline = {"style": "no", "outline_color": COLOURS[kind], "outline_width": "0.8"}
        symbol, fill = QgsFillSymbol.createSimple(outline), QColor(COLOURS[kind])
        fill.setAlpha(140)
        symbol.setColor(fill)
        categories.append(QgsRendererCategory(kind, symbol, name))
    layer.setRenderer(QgsCategorizedSymbolRenderer(LABEL_FIELD, categories))
    # For those who edit it with QGIS's own tools.
    choices = {"map": [{name: kind} for kind, name in class_names().items()]}
    field = layer.fields().indexOf(LABEL_FIELD)
    layer.setEditorWidgetSetup(field, QgsEditorWidgetSetup("ValueMap", choices))
