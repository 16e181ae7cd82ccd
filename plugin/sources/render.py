"""Copies a layer that only QGIS can read to a GeoTIFF, a block at a time."""

from __future__ import annotations

import html
import re
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateTransformContext,
    QgsMultiBandColorRenderer,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterBlockFeedback,
    QgsRasterDataProvider,
    QgsRasterFileWriter,
    QgsRasterIterator,
    QgsRasterLayer,
    QgsRasterNuller,
    QgsRasterPipe,
    QgsRasterProjector,
)
from qgis.PyQt.QtCore import Qt

from ...backend.errors import CancelledError
from ..wording import tr
from .grid import Grid
from .layers import LayerCopy, is_picture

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
    pipe = _pipe(layer, grid, context)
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
    if error or (blocks.errors() and not is_picture(layer.provider)):
        raise QgsProcessingException(
            tr(
                "QGIS could not copy {name}. Check that the layer draws, and that the disk has "
                "room for temporary files."
            ).format(name=layer.name)
        )
    if is_picture(layer.provider) and _is_blank(path, grid, feedback):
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
    if pipe.renderer() is None and not is_picture(layer.provider):
        _name_bands(layer.provider, path)


def _pipe(layer: LayerCopy, grid: Grid, context: QgsCoordinateTransformContext) -> QgsRasterPipe:
    provider = layer.provider
    pipe = QgsRasterPipe()
    pipe.set(provider.clone())
    if layer.palette is not None:
        pipe.set(layer.palette.clone())
    elif provider.bandCount() == 3 and provider.dataType(1) == Qgis.DataType.Byte:
        # As RGBA, so that nodata has somewhere to go and the values stay 8-bit.
        pipe.set(QgsMultiBandColorRenderer(None, *_rgb_bands(provider)))
    elif not is_picture(provider):
        nuller = QgsRasterNuller()
        for band in range(1, provider.bandCount() + 1):
            nuller.setNoData(band, provider.userNoDataValues(band))
        pipe.insert(1, nuller)
    projector = QgsRasterProjector()
    projector.setCrs(layer.crs, grid.crs, context)
    pipe.insert(pipe.size(), projector)
    return pipe


def _is_blank(path: Path, grid: Grid, feedback: QgsProcessingFeedback) -> bool:
    """QGIS takes a missing tile for a transparent one, and reports no error."""
    copy = QgsRasterLayer(str(path))
    blocks = QgsRasterIterator(copy.dataProvider())
    blocks.startRasterRead(_ALPHA, grid.width, grid.height, grid.extent)
    while not feedback.isCanceled():
        more, _, _, block, _, _ = blocks.readNextRasterPart(_ALPHA)
        if not more or bytes(block.data()).strip(b"\0"):
            return not more
    raise CancelledError


def _rgb_bands(provider: QgsRasterDataProvider) -> list[int]:
    colours = [provider.colorInterpretationName(band) for band in (1, 2, 3)]
    return [3, 2, 1] if colours == ["Blue", "Green", "Red"] else [1, 2, 3]


def _name_bands(provider: QgsRasterDataProvider, path: Path) -> None:
    """QGIS's writer drops the bands' names, so they go in GDAL's sidecar."""
    bands = ""
    for band in range(1, provider.bandCount() + 1):
        # "Band 4: B08 (Gray)"; QGIS 3.22 has no other way to the description.
        named = re.fullmatch(r".*?: (.*?)(?: \(\w+\))?", provider.generateBandName(band))
        bands += (
            f'<PAMRasterBand band="{band}">'
            f"<Description>{html.escape(named[1]) if named else ''}</Description>"
            f"<ColorInterp>{provider.colorInterpretationName(band)}</ColorInterp>"
            "</PAMRasterBand>"
        )
    Path(f"{path}.aux.xml").write_text(f"<PAMDataset>{bands}</PAMDataset>", encoding="utf-8")
