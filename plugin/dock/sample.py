"""Loads the bundled imagery, in natural colour."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsContrastEnhancement, QgsMultiBandColorRenderer, QgsProject, QgsRasterLayer
from qgis.gui import QgsMapCanvas

from ..resources import SAMPLE
from ..wording import tr

_BLACK, _WHITE = 0, 1100  # one stretch for every date, so that they can be compared


def load_sample(canvas: QgsMapCanvas) -> list[QgsRasterLayer]:
    project = QgsProject.instance()
    was_empty = not project.mapLayers()
    loaded = {Path(layer.source()): layer for layer in project.mapLayers().values()}
    layers, group = [], None
    for path in sorted(SAMPLE.glob("*.tif")):
        if path not in loaded:
            if group is None:
                group = project.layerTreeRoot().insertGroup(0, tr("Coppice sample"))
            loaded[path] = project.addMapLayer(_natural_colour(path), False)
            group.insertLayer(0, loaded[path]).setExpanded(False)
        layers.append(loaded[path])
    if was_empty:
        project.setCrs(layers[0].crs())
        canvas.setDestinationCrs(layers[0].crs())
    extent = canvas.mapSettings().layerExtentToOutputExtent(layers[0], layers[0].extent())
    canvas.setExtent(extent.scaled(1.05))
    canvas.refresh()
    return layers


def _natural_colour(path: Path) -> QgsRasterLayer:
    layer = QgsRasterLayer(str(path), tr("Sample {date}").format(date=path.stem))
    metadata = layer.metadata()
    metadata.setRights((SAMPLE / "CREDIT.txt").read_text(encoding="utf-8").splitlines())
    layer.setMetadata(metadata)
    renderer = QgsMultiBandColorRenderer(layer.dataProvider(), 3, 2, 1)
    for apply in (
        renderer.setRedContrastEnhancement,
        renderer.setGreenContrastEnhancement,
        renderer.setBlueContrastEnhancement,
    ):
        stretch = QgsContrastEnhancement(layer.dataProvider().dataType(1))
        stretch.setContrastEnhancementAlgorithm(
            QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum
        )
        stretch.setMinimumValue(_BLACK)
        stretch.setMaximumValue(_WHITE)
        apply(stretch)
    layer.setRenderer(renderer)
    return layer
