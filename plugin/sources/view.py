"""The map's view, and how much of it a preview covers."""

from __future__ import annotations

import math
from collections.abc import Sequence

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsDistanceArea,
    QgsPointXY,
    QgsProcessingException,
    QgsRectangle,
    QgsReferencedRectangle,
)
from qgis.gui import QgsMapCanvas

from ...backend.contract.card import Card
from ...backend.contract.results.inspection import MapGrid
from ..wording import tr
from .layers import LayerCopy, bounding_box


def view_extent(canvas: QgsMapCanvas) -> QgsReferencedRectangle:
    return QgsReferencedRectangle(canvas.extent(), canvas.mapSettings().destinationCrs())


def on_imagery(
    view: QgsReferencedRectangle,
    grid: MapGrid | None,
    copied: Sequence[LayerCopy],
    context: QgsCoordinateTransformContext,
) -> QgsReferencedRectangle:
    """The part of the view that lies on the backend's grid, and on the layers that QGIS copies."""

    def to_view_crs(box: QgsRectangle, crs: QgsCoordinateReferenceSystem) -> QgsRectangle:
        try:
            return QgsCoordinateTransform(crs, view.crs(), context).transformBoundingBox(box)
        except QgsCsException:
            return view

    seen = QgsRectangle(view)
    if grid:
        crs = QgsCoordinateReferenceSystem.fromWkt(grid.crs or "")
        seen = seen.intersect(to_view_crs(QgsRectangle(*grid.bounds), crs))
    # A web layer may span the world, which has no sound bounds in a local CRS.
    if files := [to_view_crs(layer.extent, layer.crs) for layer in copied if layer.pixels]:
        seen = seen.intersect(bounding_box(files))
    if seen.isEmpty():
        raise QgsProcessingException(
            tr("The view is off the ticked images. Move the map to where they overlap.")
        )
    return QgsReferencedRectangle(seen, view.crs())


def pixel_size(
    view: QgsReferencedRectangle,
    grid: MapGrid | None,
    card: Card,
    context: QgsCoordinateTransformContext,
) -> tuple[float, float]:
    """The width and height of a mapped pixel, in the view's units at its centre."""
    metres = grid.resolution if grid else card.resolution[0]
    if not view.crs().isValid() or (grid and not grid.crs):
        return (grid.step, grid.step) if grid else (metres, metres)
    centre = view.center()
    step = view.width() / 1000
    ruler = QgsDistanceArea()
    ruler.setSourceCrs(view.crs(), context)
    ruler.setEllipsoid("EPSG:7030")  # WGS 84's
    try:
        across = ruler.measureLine(centre, QgsPointXY(centre.x() + step, centre.y()))
        up = ruler.measureLine(centre, QgsPointXY(centre.x(), centre.y() + step))
    except QgsCsException:
        across = up = 0
    if not (across > 0 and up > 0):
        raise QgsProcessingException(tr("The middle of the view is off the globe. Zoom in."))
    return metres * step / across, metres * step / up


def middle(
    view: QgsReferencedRectangle, pixel: tuple[float, float], most: float
) -> QgsReferencedRectangle | None:
    """The squarest part that holds `most` pixels, or None if the view holds no more."""
    columns, rows = view.width() / pixel[0], view.height() / pixel[1]
    if columns * rows <= most:
        return None
    columns = min(columns, max(math.sqrt(most), most / rows))
    part = QgsRectangle.fromCenterAndSize(
        view.center(), columns * pixel[0], most / columns * pixel[1]
    )
    return QgsReferencedRectangle(part, view.crs())
