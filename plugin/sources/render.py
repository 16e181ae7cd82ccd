"""Copies a layer that only QGIS can read to a GeoTIFF on a metric grid, a block at a time."""

from __future__ import annotations

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsMultiBandColorRenderer,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterBlockFeedback,
    QgsRasterFileWriter,
    QgsRasterIterator,
    QgsRasterLayer,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsUnitTypes,
)
from qgis.PyQt.QtCore import Qt

from ...backend.contract.errors import CancelledError
from ..wording import tr
from .layers import LayerCopy, bounding_box

MAX_MEGAPIXELS = 1000
_MAX_DEGREES = 12  # two UTM zones: anything wider is far past the limit, and can't be projected
_BLOCK_PIXELS = 1024
_ALPHA = 4


@dataclass(frozen=True)
class RenderGrid:
    crs: QgsCoordinateReferenceSystem
    extent: QgsRectangle
    width: int
    height: int


def plan_grid(
    layer: LayerCopy,
    limits: Sequence[QgsReferencedRectangle],
    resolution: float,
    margin: int,
    context: QgsCoordinateTransformContext,
) -> RenderGrid:
    """The part of the layer that the limits span, or all of it if there are none.

    `resolution` is the finest that is wanted, in metres. `margin` is in pixels.
    """
    if not layer.crs.isValid():
        raise QgsProcessingException(
            tr("{name} has no CRS. Set one in the layer's properties.").format(name=layer.name)
        )

    def project(
        box: QgsRectangle,
        source: QgsCoordinateReferenceSystem,
        target: QgsCoordinateReferenceSystem,
    ) -> QgsRectangle:
        try:
            return QgsCoordinateTransform(source, target, context).transformBoundingBox(box)
        except QgsCsException as error:
            raise _no_overlap(layer) from error

    whole = layer.extent
    boxes = [project(limit, limit.crs(), layer.crs) for limit in limits]
    wanted = bounding_box(boxes or [whole]).intersect(whole)
    if wanted.isEmpty():
        raise _no_overlap(layer)
    degrees = project(wanted, layer.crs, QgsCoordinateReferenceSystem("EPSG:4326"))
    if max(degrees.width(), degrees.height()) > _MAX_DEGREES:
        raise _too_large(layer)

    crs = layer.crs if _is_metric(layer.crs) else _utm_zone(degrees)
    box = project(wanted, layer.crs, crs)
    size = resolution
    origin = (0.0, 0.0)
    if layer.pixels:  # it has pixels of its own, and enlarging them adds nothing
        pixels = layer.pixels * wanted.area() / whole.area()
        size = max(size, math.sqrt(box.area() / pixels))
        if crs == layer.crs:
            origin = (whole.xMinimum(), whole.yMinimum())

    box = box.buffered(margin * size)  # the model looks past the area's edge
    if crs == layer.crs:
        box = box.intersect(whole)
    grid = _snapped(box, crs, origin, size)
    if grid.width * grid.height > MAX_MEGAPIXELS * 1e6:
        raise _too_large(layer)
    return grid


def render(
    layer: LayerCopy,
    grid: RenderGrid,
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

    # QGIS's own error messages are not shown: they quote the address, which may hold a key.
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


def _snapped(
    box: QgsRectangle, crs: QgsCoordinateReferenceSystem, origin: tuple[float, float], size: float
) -> RenderGrid:
    """On whole pixels from the origin, so that every area gets the same pixels."""
    left = round((box.xMinimum() - origin[0]) / size)
    right = round((box.xMaximum() - origin[0]) / size)
    bottom = round((box.yMinimum() - origin[1]) / size)
    top = round((box.yMaximum() - origin[1]) / size)
    width, height = max(1, right - left), max(1, top - bottom)
    x, y = origin[0] + left * size, origin[1] + bottom * size
    return RenderGrid(crs, QgsRectangle(x, y, x + width * size, y + height * size), width, height)


def _is_metric(crs: QgsCoordinateReferenceSystem) -> bool:
    # Mercator's and plate carrée's metres are true only at the equator.
    in_metres = crs.mapUnits() == QgsUnitTypes.DistanceUnit.DistanceMeters
    return in_metres and crs.projectionAcronym() not in ("merc", "webmerc", "eqc")


def _utm_zone(degrees: QgsRectangle) -> QgsCoordinateReferenceSystem:
    centre = degrees.center()
    zone = int((centre.x() + 180) // 6) % 60 + 1
    return QgsCoordinateReferenceSystem(f"EPSG:{(32600 if centre.y() >= 0 else 32700) + zone}")


def _no_overlap(layer: LayerCopy) -> QgsProcessingException:
    return QgsProcessingException(
        tr("{name} does not overlap the area or the other images. Check them on the map.").format(
            name=layer.name
        )
    )


def _too_large(layer: LayerCopy) -> QgsProcessingException:
    return QgsProcessingException(
        tr(
            "{name} has to be copied through QGIS, and this much of it is over the limit of "
            "{limit} megapixels. Zoom in and choose the map view as the area, or choose a polygon."
        ).format(name=layer.name, limit=MAX_MEGAPIXELS)
    )


def _is_blank(path: Path, grid: RenderGrid, feedback: QgsProcessingFeedback) -> bool:
    """QGIS takes a missing tile for a transparent one, and reports no error."""
    copy = QgsRasterLayer(str(path))
    copy.setRenderer(QgsMultiBandColorRenderer(None, 1, 2, 3))
    copy.renderer().setAlphaBand(_ALPHA)
    blocks = QgsRasterIterator(copy.renderer())
    blocks.startRasterRead(1, grid.width, grid.height, grid.extent)
    while not feedback.isCanceled():
        more, _, _, block, _, _ = blocks.readNextRasterPart(1)
        if not more:
            return True
        if bytes(block.data()).strip(b"\0"):
            return False
    raise CancelledError


def _name_bands(layer: LayerCopy, path: Path) -> None:
    """QGIS's writer drops the bands' names, so they go in GDAL's sidecar."""
    bands = "".join(
        f'<PAMRasterBand band="{band}"><Description>{html.escape(name)}</Description>'
        f"<ColorInterp>{colour}</ColorInterp></PAMRasterBand>"
        for band, (name, colour) in enumerate(layer.bands, 1)
    )
    Path(f"{path}.aux.xml").write_text(f"<PAMDataset>{bands}</PAMDataset>", encoding="utf-8")
