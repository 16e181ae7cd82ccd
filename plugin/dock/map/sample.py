"""Loads the bundled imagery, in natural colour, and its made-up stands."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsContrastEnhancement,
    QgsFillSymbol,
    QgsMultiBandColorRenderer,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas

from ...resources import SAMPLE
from ...wording import tr

_BLACK, _WHITE = 0, 1100  # one stretch for every date, so that they can be compared


def load_sample(canvas: QgsMapCanvas) -> list[QgsRasterLayer]:
    """Add whatever the project lacks of the sample, zoom to it, and give its images."""
    project = QgsProject.instance()
    was_empty = not project.mapLayers()
    loaded = {Path(layer.source()): layer for layer in project.mapLayers().values()}
    image_paths = sorted(SAMPLE.glob("*.tif"))
    missing = [path for path in (*image_paths, *SAMPLE.glob("*.geojson")) if path not in loaded]
    if missing:
        group = project.layerTreeRoot().insertGroup(0, tr("Coppice sample"))
        for path in missing:
            layer = _natural_colour(path) if path in image_paths else _stands(path)
            loaded[path] = project.addMapLayer(layer, False)
            group.insertLayer(0, loaded[path]).setExpanded(False)

    images = [loaded[path] for path in image_paths]
    if was_empty:
        project.setCrs(images[0].crs())
        canvas.setDestinationCrs(images[0].crs())
    extent = canvas.mapSettings().layerExtentToOutputExtent(images[0], images[0].extent())
    canvas.setExtent(extent.scaled(1.05))
    canvas.refresh()
    return images


def _stands(path: Path) -> QgsVectorLayer:
    layer = QgsVectorLayer(str(path), tr("Made-up stands"))
    layer.setReadOnly(True)  # the file is the plugin's
    outline = {"style": "no", "outline_color": "white", "outline_width": "0.3"}
    layer.renderer().setSymbol(QgsFillSymbol.createSimple(outline))
    return layer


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
