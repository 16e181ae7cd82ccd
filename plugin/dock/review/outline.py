"""An outline on a map: yellow with a dark edge, which shows on forest and bare ground alike."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QColor

COLOUR = "#f0e442"


class Outline:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self._bands: list[QgsRubberBand] = []
        self.shape = QgsGeometry()

    def show(self, shape: QgsGeometry) -> None:
        """`shape` is in the map's CRS."""
        self.clear()
        self.shape = shape
        for colour, width in (("#1c1c1c", 3), (COLOUR, 1)):
            band = QgsRubberBand(self._canvas, QgsWkbTypes.GeometryType.PolygonGeometry)
            band.setStrokeColor(QColor(colour))
            band.setFillColor(QColor(0, 0, 0, 0))
            band.setWidth(width)
            band.setToGeometry(shape, None)
            self._bands.append(band)

    def clear(self) -> None:
        self.shape = QgsGeometry()
        while self._bands:
            band = self._bands.pop()
            if not sip.isdeleted(band):  # QGIS may have closed its map first
                self._canvas.scene().removeItem(band)
                sip.delete(band)
