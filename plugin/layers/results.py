"""Opens a result's files as styled layers, and adds them to the project as one group.

Every layer and group that Coppice adds is marked, so that it is never offered as an input and a
rerun can replace it.
"""

from __future__ import annotations

from pathlib import Path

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

from ...backend.contract.kinds import KINDS, VEGETATION
from ...backend.contract.results.scenes import Scenes, latest_well_assessed
from ...backend.contract.results.summary import Layer, Summary
from ..wording import tr
from .names import by_kind, is_long, kind_name, layer_name, timeline_name
from .styles import style_confidence, style_mask, style_patches, style_timeline

MOST_LISTED = 12  # of each kind: hundreds of layers would stall QGIS, and the folder has them all
_RESULT_PROPERTY = "coppice/result"


def add_map_result(project: QgsProject, folder: Path, summary: Summary) -> QgsLayerTreeGroup:
    """Adds a map's layers to the project, in place of any that came from the same folder."""
    remove_replaced(project, folder)
    group = add_result_group(project, f"Coppice {folder.name}")
    timelines = timeline_layers(folder, summary)
    has_few_dates = len(summary.of_kind(VEGETATION)) <= MOST_LISTED
    for timeline in timelines.values():
        add_layer(project, group, timeline, shown=True, legend=has_few_dates)

    kinds = by_kind(summary.layers)
    mask_groups = {kind: group.addGroup(_group_name(kind, len(kinds[kind]))) for kind in kinds}
    patch_group = group.addGroup(tr("Patches"))
    confidence_group = group.addGroup(tr("Confidence"))
    for kind, layers in kinds.items():
        mask_group = mask_groups[kind]
        latest = latest_well_assessed(layers[-MOST_LISTED:])
        for layer in layers[-MOST_LISTED:]:
            is_latest = layer is latest
            mask = mask_layer(folder, layer)
            shown = is_latest or layer.is_change
            add_layer(project, mask_group, mask, shown=shown, legend=is_latest)
            add_layer(project, confidence_group, _confidence_layer(folder, layer))
            if layer.patches:
                patches = _patch_layer(folder / summary.patches, layer, mask.crs().isValid())
                add_layer(project, patch_group, patches)
        has_timeline = kind in timelines  # which shows the same pixels as the masks
        mask_group.setItemVisibilityChecked(not has_timeline)
        mask_group.setExpanded(not has_timeline and not is_long(summary))
    patch_group.setExpanded(False)
    confidence_group.setExpanded(False)
    return group


def save_styles(folder: Path, summary: Summary) -> None:
    """Saves each raster's style beside it, for when a model, script or other project opens it."""
    for layer in summary.layers:
        _save_style(mask_layer(folder, layer))
    for timeline in timeline_layers(folder, summary).values():
        _save_style(timeline)


def mask_layer(folder: Path, layer: Layer) -> QgsRasterLayer:
    mask = raster_layer(folder / layer.path, layer_name(layer))
    style_mask(mask, KINDS[layer.kind])
    return mask


def timeline_layers(folder: Path, summary: Summary) -> dict[str, QgsRasterLayer]:
    """The rasters that date each change, by kind. Only a series has them."""
    if summary.series is None:
        return {}
    layers = {}
    periods = [Scenes(summary).period_name(date) for date in summary.series.dates]
    for kind in KINDS.values():
        if kind.timeline is not None:
            layer = raster_layer(folder / kind.timeline.file, timeline_name(kind.name))
            style_timeline(layer, kind.timeline, periods)
            layers[kind.name] = layer
    return layers


def raster_layer(path: Path | str, name: str) -> QgsRasterLayer:
    """Opens a raster without its default style, and without asking for a CRS that it lacks."""
    options = QgsRasterLayer.LayerOptions(False)
    options.skipCrsValidation = True
    return QgsRasterLayer(str(path), name, "gdal", options)


def vector_layer(source: Path | str, name: str, read_only: bool = False) -> QgsVectorLayer:
    """As `raster_layer`, for a vector file."""
    options = QgsVectorLayer.LayerOptions(False)
    options.skipCrsValidation = True
    options.forceReadOnly = read_only  # from QGIS 3.28
    layer = QgsVectorLayer(str(source), name, "ogr", options)
    if "undefined" in layer.crs().toWkt()[:40].lower():  # a GeoPackage's way of having no CRS
        layer.setCrs(QgsCoordinateReferenceSystem())
    return layer


def is_result(layer: QgsMapLayer) -> bool:
    """Whether Coppice added this layer."""
    return bool(layer.customProperty(_RESULT_PROPERTY))


def mark_as_result(layer: QgsMapLayer) -> None:
    layer.setCustomProperty(_RESULT_PROPERTY, True)


def add_result_group(project: QgsProject, name: str, at_top: bool = True) -> QgsLayerTreeGroup:
    """Adds an empty, marked group."""
    group = project.layerTreeRoot().insertGroup(0 if at_top else -1, name)
    group.setCustomProperty(_RESULT_PROPERTY, True)
    return group


def add_layer(
    project: QgsProject,
    parent: QgsLayerTreeGroup,
    layer: QgsMapLayer,
    shown: bool = False,
    legend: bool = False,
) -> None:
    """Adds a marked layer at the end of a group. `legend` unfolds its legend."""
    mark_as_result(layer)
    project.addMapLayer(layer, False)
    node = QgsLayerTreeLayer(layer)
    node.setItemVisibilityChecked(shown)
    node.setExpanded(legend)
    if isinstance(layer.renderer(), QgsPalettedRasterRenderer):
        # The legend's first row is the heading "Band 1 (Gray)", which is left out.
        class_count = len(layer.renderer().classes())
        QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(range(1, class_count + 1)))
    parent.addChildNode(node)


def add_on_top(project: QgsProject, layer: QgsMapLayer) -> None:
    """Adds a marked layer above all others, in no group."""
    mark_as_result(layer)
    project.addMapLayer(layer, False)
    node = project.layerTreeRoot().insertLayer(0, layer)
    node.setExpanded(False)


def remove_replaced(project: QgsProject, path: Path) -> None:
    """Drops the layers of an earlier result in this folder or file, which has been overwritten."""
    root = project.layerTreeRoot()
    replaced = {
        layer.id()
        for layer in project.mapLayers().values()
        if is_result(layer) and _comes_from(layer, path)
    }
    emptied = [
        group
        for group in root.findGroups()
        if group.customProperty(_RESULT_PROPERTY) and set(group.findLayerIds()) <= replaced
    ]
    project.removeMapLayers(list(replaced))
    for group in emptied:
        root.removeChildNode(group)


def _group_name(kind: str, count: int) -> str:
    if count <= MOST_LISTED:
        return kind_name(kind)
    name = tr("{kind}, last {listed} of {count}")
    return name.format(kind=kind_name(kind), listed=MOST_LISTED, count=count)


def _confidence_layer(folder: Path, layer: Layer) -> QgsRasterLayer:
    confidence = raster_layer(folder / layer.confidence, layer_name(layer))
    style_confidence(confidence, KINDS[layer.kind])
    return confidence


def _patch_layer(path: Path, layer: Layer, has_crs: bool) -> QgsVectorLayer:
    # Read-only, since opening for writing goes through every table of a long series.
    source = f"{path}|layername={layer.patch_layer}"
    patches = vector_layer(source, layer_name(layer), read_only=True)
    if not has_crs:
        patches.setCrs(QgsCoordinateReferenceSystem())
    style_patches(patches, KINDS[layer.kind])
    return patches


def _save_style(layer: QgsRasterLayer) -> None:
    layer.saveNamedStyle(str(Path(layer.source()).with_suffix(".qml")))


def _comes_from(layer: QgsMapLayer, file_or_folder: Path) -> bool:
    file = Path(layer.source().partition("|")[0])
    return file_or_folder in (file, file.parent)
