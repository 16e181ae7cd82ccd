"""Adds a result to the project, as one group of styled layers."""

from __future__ import annotations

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
from .names import by_kind, kind_names, layer_name
from .styles import style_confidence, style_mask, style_patches

_RESULT = "coppice/result"  # set on a result's group and layers


def is_result(layer: QgsMapLayer) -> bool:
    return bool(layer.customProperty(_RESULT))


def mark_as_result(layer: QgsMapLayer) -> None:
    layer.setCustomProperty(_RESULT, True)


def save_styles(folder: Path, summary: dict[str, Any]) -> None:
    """Beside each mask, so that it opens styled from a model, a script or another project."""
    for entry in summary["layers"]:
        mask = _raster(folder / entry["path"], entry)
        style_mask(mask, entry["kind"])
        mask.saveNamedStyle(str((folder / entry["path"]).with_suffix(".qml")))


def add_group(project: QgsProject, folder: Path, summary: dict[str, Any]) -> QgsLayerTreeGroup:
    _remove_replaced(project, folder)
    group = project.layerTreeRoot().insertGroup(0, f"Coppice {folder.name}")
    group.setCustomProperty(_RESULT, True)
    kinds = by_kind(summary)
    masks = {kind: group.addGroup(kind_names()[kind]) for kind in kinds}
    patches, confidence = group.addGroup(tr("Patches")), group.addGroup(tr("Confidence"))

    def add(parent: QgsLayerTreeGroup, layer: QgsMapLayer, shown: bool, legend: bool) -> None:
        mark_as_result(layer)
        project.addMapLayer(layer, False)
        node = QgsLayerTreeLayer(layer)
        node.setItemVisibilityChecked(shown)
        node.setExpanded(legend)
        if isinstance(layer.renderer(), QgsPalettedRasterRenderer):
            classes = len(layer.renderer().classes())  # without the heading, "Band 1 (Gray)"
            QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(range(1, classes + 1)))
        parent.addChildNode(node)

    for kind, entries in kinds.items():
        for entry in entries:
            latest = entry is entries[-1]
            mask = _raster(folder / entry["path"], entry)
            style_mask(mask, kind)
            add(masks[kind], mask, shown=latest or kind != "vegetation", legend=latest)

            sureness = _raster(folder / entry["confidence"], entry)
            style_confidence(sureness, kind)
            add(confidence, sureness, shown=False, legend=False)

            if entry["patches"]:
                table = f"{folder / summary['patches']}|layername={entry['patch_layer']}"
                options = QgsVectorLayer.LayerOptions()
                options.skipCrsValidation = True
                outlines = QgsVectorLayer(table, layer_name(entry), "ogr", options)
                if not mask.crs().isValid():
                    outlines.setCrs(QgsCoordinateReferenceSystem())
                style_patches(outlines, kind)
                add(patches, outlines, shown=False, legend=False)
    patches.setExpanded(False)
    confidence.setExpanded(False)
    return group


def _raster(path: Path, entry: dict[str, Any]) -> QgsRasterLayer:
    options = QgsRasterLayer.LayerOptions(False)
    options.skipCrsValidation = True  # imagery with no CRS gives results with none
    return QgsRasterLayer(str(path), layer_name(entry), "gdal", options)


def _remove_replaced(project: QgsProject, folder: Path) -> None:
    """Drop the layers of an earlier result in this folder, whose files have been overwritten."""
    root = project.layerTreeRoot()
    replaced = {
        layer.id()
        for layer in project.mapLayers().values()
        if is_result(layer) and Path(layer.source()).parent == folder
    }
    emptied = [
        group
        for group in root.findGroups()
        if group.customProperty(_RESULT) and set(group.findLayerIds()) <= replaced
    ]
    project.removeMapLayers(list(replaced))
    for group in emptied:
        root.removeChildNode(group)
