"""Copies a layer that only QGIS can read to a GeoTIFF, a block at a time."""

from __future__ import annotations

import html
from pathlib import Path

from qgis.core import (
    QgsCoordinateTransformContext,
    QgsMultiBandColorRenderer,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterBlockFeedback,
    QgsRasterFileWriter,
    QgsRasterIterator,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import Qt

from ...backend.contract.errors import CancelledError
from ..wording import tr
from .grid import Grid
from .layers import LayerCopy

_BLOCK_PIXELS = 1024
_ALPHA = 4


def render(
    layer: LayerCopy,
    grid: Grid,
    path: Path,
    context: QgsCoordinateTransformContext,
    feedback: QgsProcessingFeedback,
) -> None:
    """Write RGBA for a picture, else the layer's own values. The layer's style plays no part."""
    pipe = layer.pipe
    pipe.projector().setCrs(layer.crs, grid.crs, context)
    writer = QgsRasterFileWriter(str(path))
    writer.setMaxTileWidth(_BLOCK_PIXELS)
    writer.setMaxTileHeight(_BLOCK_PIXELS)
    # QGIS 3.44 renamed this.
    set_options = getattr(writer, "setCreationOptions", None) or writer.setCreateOptions
    set_options(["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER"])

    blocks = QgsRasterBlockFeedback()
    blocks.progressChanged.connect(feedback.setProgress, Qt.ConnectionType.DirectConnection)
    feedback.canceled.connect(blocks.cancel, Qt.ConnectionType.DirectConnection)
    if feedback.isCanceled():
        raise CancelledError
    error = writer.writeRaster(
        pipe, grid.width, grid.height, grid.extent, grid.crs, context, blocks
    )
    if feedback.isCanceled():
        raise CancelledError

    # QGIS's own words for these quote the address, which may hold a key.
    if error or (blocks.errors() and not layer.is_picture):
        raise QgsProcessingException(
            tr(
                "QGIS could not copy {name}. Check that the layer draws, and that the disk has "
                "room for temporary files."
            ).format(name=layer.name)
        )
    if layer.is_picture and _is_blank(path, grid, feedback):
        raise QgsProcessingException(
            tr(
                "{name} sent no imagery for this area. Check that it draws when you zoom right in, "
                "and lower an XYZ layer's maximum zoom if it does not."
            ).format(name=layer.name)
        )
    if blocks.errors():
        feedback.pushWarning(
            tr("Parts of {name} did not download, and are not assessed.").format(name=layer.name)
        )
    if pipe.renderer() is None and not layer.is_picture:
        _name_bands(layer, path)


def _is_blank(path: Path, grid: Grid, feedback: QgsProcessingFeedback) -> bool:
    """QGIS takes a missing tile for a transparent one, and reports no error."""
    copy = QgsRasterLayer(str(path))
    copy.setRenderer(QgsMultiBandColorRenderer(None, 1, 2, 3))
    copy.renderer().setAlphaBand(_ALPHA)
    blocks = QgsRasterIterator(copy.renderer())
    blocks.startRasterRead(1, grid.width, grid.height, grid.extent)
    while not feedback.isCanceled():
        more, _, _, block, _, _ = blocks.readNextRasterPart(1)
        if not more or bytes(block.data()).strip(b"\0"):
            return not more
    raise CancelledError


def _name_bands(layer: LayerCopy, path: Path) -> None:
    """QGIS's writer drops the bands' names, so they go in GDAL's sidecar."""
    bands = "".join(
        f'<PAMRasterBand band="{band}"><Description>{html.escape(name)}</Description>'
        f"<ColorInterp>{colour}</ColorInterp></PAMRasterBand>"
        for band, (name, colour) in enumerate(layer.bands, 1)
    )
    Path(f"{path}.aux.xml").write_text(f"<PAMDataset>{bands}</PAMDataset>", encoding="utf-8")
