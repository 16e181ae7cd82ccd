"""Chooses the metric grid onto which a layer that only QGIS can read is rendered."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsProcessingException,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsUnitTypes,
)

from ..wording import tr
from .layers import LayerCopy

MAX_MEGAPIXELS = 1000
_MAX_DEGREES = 12  # two UTM zones: anything wider is far past the limit, and can't be projected


@dataclass(frozen=True)
class Grid:
    crs: QgsCoordinateReferenceSystem
    extent: QgsRectangle
    width: int
    height: int


def plan(
    layer: LayerCopy,
    limits: Sequence[QgsReferencedRectangle],
    card: dict[str, Any],
    context: QgsCoordinateTransformContext,
) -> Grid:
    """The part of the layer that the limits span, or all of it, at the model's resolution."""
    if not layer.crs.isValid():
        raise QgsProcessingException(
            tr("{name} has no CRS. Set one in the layer's properties.").format(name=layer.name)
        )

    def project(box: QgsRectangle, source: Any, target: Any) -> QgsRectangle:
        try:
            return QgsCoordinateTransform(source, target, context).transformBoundingBox(box)
        except QgsCsException as error:
            raise _no_overlap(layer) from error

    whole = layer.extent
    boxes = [project(limit, limit.crs(), layer.crs) for limit in limits] or [whole]
    wanted = QgsRectangle(boxes[0])
    for box in boxes:
        wanted.combineExtentWith(box)
    wanted = wanted.intersect(whole)
    if wanted.isEmpty():
        raise _no_overlap(layer)
    degrees = project(wanted, layer.crs, QgsCoordinateReferenceSystem("EPSG:4326"))
    if max(degrees.width(), degrees.height()) > _MAX_DEGREES:
        raise _too_large(layer)

    crs = layer.crs if _is_metric(layer.crs) else _utm_zone(degrees)
    box = project(wanted, layer.crs, crs)
    size, origin = card["resolution"][0], (0.0, 0.0)
    if layer.pixels:  # it has pixels of its own, and enlarging them adds nothing
        pixels = layer.pixels * wanted.area() / whole.area()
        size = max(size, math.sqrt(box.area() / pixels))
        if crs == layer.crs:
            origin = (whole.xMinimum(), whole.yMinimum())

    # The model looks past the area's edge. Snapping gives every area the same pixels.
    box = box.buffered(card["margin"] * size)
    if crs == layer.crs:
        box = box.intersect(whole)
    left, right = (round((x - origin[0]) / size) for x in (box.xMinimum(), box.xMaximum()))
    bottom, top = (round((y - origin[1]) / size) for y in (box.yMinimum(), box.yMaximum()))
    width, height = max(1, right - left), max(1, top - bottom)
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise _too_large(layer)
    x, y = origin[0] + left * size, origin[1] + bottom * size
    return Grid(crs, QgsRectangle(x, y, x + width * size, y + height * size), width, height)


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
