"""Adds a result to the project, as one group of styled layers."""

from __future__ import annotations

from itertools import chain
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsLayerTreeGroup,
    QgsLayerTreeLayer,
    QgsMapLayer,
    QgsMapLayerLegendUtils,
    QgsPalettedRasterRenderer,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ..wording import tr
from .names import (
    by_kind,
    is_long,
    kind_names,
    layer_name,
    when_names,
)
from .styles import style_confidence, style_mask, style_patches, style_when

# MERGED Opens the backend's files as layers. Imagery with no CRS gives results with none


def raster_layer(path: Path | str, name: str) -> QgsRasterLayer:
    options = QgsRasterLayer.LayerOptions(False)
    options.skipCrsValidation = True
    return QgsRasterLayer(str(path), name, "gdal", options)


def vector_layer(source: Path | str, name: str, read_only: bool = False) -> QgsVectorLayer:
    options = QgsVectorLayer.LayerOptions(False)
    options.skipCrsValidation = True
    options.forceReadOnly = read_only  # from QGIS 3.28
    layer = QgsVectorLayer(str(source), name, "ogr", options)
    if "undefined" in layer.crs().toWkt()[:40].lower():  # a GeoPackage's way of having no CRS
        layer.setCrs(QgsCoordinateReferenceSystem())
    return layer


def mask_layer(folder: Path, entry: dict[str, Any]) -> QgsRasterLayer:
    layer = raster_layer(folder / entry["path"], layer_name(entry))
    style_mask(layer, entry["kind"])
    return layer


def confidence_layer(folder: Path, entry: dict[str, Any]) -> QgsRasterLayer:
    layer = raster_layer(folder / entry["confidence"], layer_name(entry))
    style_confidence(layer, entry["kind"])
    return layer


def patch_layer(path: Path, entry: dict[str, Any], placed: bool) -> QgsVectorLayer:
    # Opening for writing goes through every table of a long series.
    table = f"{path}|layername={entry['patch_layer']}"
    layer = vector_layer(table, layer_name(entry), read_only=True)
    if not placed:
        layer.setCrs(QgsCoordinateReferenceSystem())
    style_patches(layer, entry["kind"])
    return layer


def when_layers(folder: Path, summary: dict[str, Any]) -> dict[str, QgsRasterLayer]:
    if not (series := summary["series"]):
        return {}
    layers = {
        kind: raster_layer(folder / series[kind], name) for kind, name in when_names().items()
    }
    for kind, layer in layers.items():
        style_when(layer, kind, series["dates"])
    return layers


def save_styles(folder: Path, summary: dict[str, Any]) -> None:
    """Beside each raster, so that it opens styled from a model, a script or another project."""
    masks = (mask_layer(folder, entry) for entry in summary["layers"])
    for layer in chain(masks, when_layers(folder, summary).values()):
        layer.saveNamedStyle(str(Path(layer.source()).with_suffix(".qml")))


# MERGED Adds a result to the project, as one group of styled layers.


MOST_LISTED = 12  # of each kind: hundreds of layers would stall QGIS, and the folder has them all
_RESULT = "coppice/result"  # set on a result's group and layers


def is_result(layer: QgsMapLayer) -> bool:
    return bool(layer.customProperty(_RESULT))


def mark_as_result(layer: QgsMapLayer) -> None:
    layer.setCustomProperty(_RESULT, True)


def add_result_group(project: QgsProject, name: str, at_top: bool = True) -> QgsLayerTreeGroup:
    group = project.layerTreeRoot().insertGroup(0 if at_top else -1, name)
    group.setCustomProperty(_RESULT, True)
    return group


def add_group(project: QgsProject, folder: Path, summary: dict[str, Any]) -> QgsLayerTreeGroup:
    remove_replaced(project, folder)
    group = add_result_group(project, f"Coppice {folder.name}")
    when = when_layers(folder, summary)
    for layer in when.values():
        add_layer(project, group, layer, shown=True, legend=len(summary["images"]) <= MOST_LISTED)
    kinds = by_kind(summary)
    masks = {kind: group.addGroup(kind_names()[kind]) for kind in kinds}
    patches, confidence = group.addGroup(tr("Patches")), group.addGroup(tr("Confidence"))

    for kind, entries in kinds.items():
        for entry in entries[-MOST_LISTED:]:
            latest, mask = entry is entries[-1], mask_layer(folder, entry)
            add_layer(
                project, masks[kind], mask, shown=latest or kind != "vegetation", legend=latest
            )
            add_layer(project, confidence, confidence_layer(folder, entry))
            if entry["patches"]:
                outlines = patch_layer(folder / summary["patches"], entry, mask.crs().isValid())
                add_layer(project, patches, outlines)
        if len(entries) > MOST_LISTED:
            name = tr("{kind}, last {listed} of {count}")
            masks[kind].setName(
                name.format(kind=kind_names()[kind], listed=MOST_LISTED, count=len(entries))
            )
        # Its layer of dates shows the same ground.
        masks[kind].setItemVisibilityChecked(kind not in when)
        masks[kind].setExpanded(kind not in when and not is_long(summary))
    patches.setExpanded(False)
    confidence.setExpanded(False)
    return group


def add_layer(
    project: QgsProject,
    parent: QgsLayerTreeGroup,
    layer: QgsMapLayer,
    shown: bool = False,
    legend: bool = False,
) -> None:
    mark_as_result(layer)
    project.addMapLayer(layer, False)
    node = QgsLayerTreeLayer(layer)
    node.setItemVisibilityChecked(shown)
    node.setExpanded(legend)
    if isinstance(layer.renderer(), QgsPalettedRasterRenderer):
        classes = len(layer.renderer().classes())  # without the heading, "Band 1 (Gray)"
        QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(range(1, classes + 1)))
    parent.addChildNode(node)


def add_on_top(project: QgsProject, layer: QgsMapLayer) -> None:
    mark_as_result(layer)
    project.addMapLayer(layer, False)
    project.layerTreeRoot().insertLayer(0, layer).setExpanded(False)


def remove_replaced(project: QgsProject, path: Path) -> None:
    """Drop the layers of an earlier result in this folder or file, which has been overwritten."""
    root = project.layerTreeRoot()
    replaced = {
        layer.id()
        for layer in project.mapLayers().values()
        if is_result(layer) and path in (_file(layer), _file(layer).parent)
    }
    emptied = [
        group
        for group in root.findGroups()
        if group.customProperty(_RESULT) and set(group.findLayerIds()) <= replaced
    ]
    project.removeMapLayers(list(replaced))
    for group in emptied:
        root.removeChildNode(group)


def _file(layer: QgsMapLayer) -> Path:
    return Path(layer.source().partition("|")[0])
