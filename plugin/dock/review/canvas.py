"""What a review does on a map canvas: outline a shape, take a drawn one, and move the main map."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsWkbTypes,
)
from qgis.gui import QgsMapCanvas, QgsMapTool, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtGui import QColor

from ...labelling.tools import DrawTool
from ...layers.results import is_result
from ...review.result import reprojected

_YELLOW, _DARK = "#f0e442", "#1c1c1c"
_MAIN_MAP_SCALE = 2.0  # its extent, in the viewer's


class Highlight:
    """A shape's outline: yellow with a dark edge, which shows on forest and bare ground alike."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        self.shape = QgsGeometry()
        self._canvas = canvas
        self._bands: list[QgsRubberBand] = []

    def show(self, shape: QgsGeometry) -> None:
        """Replaces what was outlined. `shape` is in the canvas's CRS."""
        self.clear()
        self.shape = shape
        for colour, width in ((_DARK, 3), (_YELLOW, 1)):
            band = QgsRubberBand(self._canvas, QgsWkbTypes.GeometryType.PolygonGeometry)
            band.setStrokeColor(QColor(colour))
            band.setFillColor(QColor(0, 0, 0, 0))
            band.setWidth(width)
            band.setToGeometry(shape, None)
            self._bands.append(band)

    def add(self, shape: QgsGeometry) -> None:
        self.show(QgsGeometry.collectGeometry([self.shape, shape]))

    def clear(self) -> None:
        self.shape = QgsGeometry()
        while self._bands:
            band = self._bands.pop()
            if not sip.isdeleted(band):  # QGIS may have closed its map first
                self._canvas.scene().removeItem(band)
                sip.delete(band)


class Digitiser(QObject):
    """Takes a shape that is drawn on any of several canvases."""

    drawn = pyqtSignal(QgsGeometry, object)  # the shape, and its CRS
    escaped = pyqtSignal()

    def __init__(self, canvases: Sequence[QgsMapCanvas]) -> None:
        super().__init__()
        self._tools = [DrawTool(canvas) for canvas in canvases]
        self._previous_tools: dict[DrawTool, QgsMapTool | None] = {}
        for tool, canvas in zip(self._tools, canvases):
            tool.colour = QColor(_YELLOW)
            tool.finished.connect(partial(self._emit_drawn, canvas))
            tool.escaped.connect(self.escaped)

    def start(self) -> None:
        self.stop()
        for tool in self._tools:
            self._previous_tools[tool] = tool.canvas().mapTool()
            tool.canvas().setMapTool(tool)

    def stop(self) -> None:
        """Gives each canvas its tool back, unless the user has chosen another meanwhile."""
        while self._previous_tools:
            tool, previous = self._previous_tools.popitem()
            if sip.isdeleted(tool) or tool.canvas().mapTool() is not tool:
                continue
            tool.canvas().unsetMapTool(tool)
            if previous is not None and not sip.isdeleted(previous):
                tool.canvas().setMapTool(previous)

    def _emit_drawn(self, canvas: QgsMapCanvas, shape: QgsGeometry) -> None:
        self.drawn.emit(shape, canvas.mapSettings().destinationCrs())


class MainMap:
    """QGIS's own map. It follows the patch, and hides the results while a sample is labelled."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        self.canvas = canvas
        self.highlight = Highlight(canvas)
        self._hidden_ids: list[str] = []
        self._users_extent = QgsRectangle()  # from before the map began to follow
        self._followed_centre: QgsPointXY | None = None

    def follow(
        self, shape: QgsGeometry, view: QgsRectangle, crs: QgsCoordinateReferenceSystem
    ) -> None:
        """Outlines the shape, and zooms to the surroundings of `view`. Both are in `crs`."""
        map_crs = self.canvas.mapSettings().destinationCrs()
        self.highlight.show(reprojected(shape, crs, map_crs))
        map_view = reprojected(QgsGeometry.fromRect(view), crs, map_crs)
        if map_view.isEmpty():
            return
        if self._followed_centre is None:
            self._users_extent = self.canvas.extent()
        self.canvas.setExtent(map_view.boundingBox().scaled(_MAIN_MAP_SCALE))
        self.canvas.refresh()
        self._followed_centre = self.canvas.center()

    def restore_view(self) -> None:
        """Goes back to the user's extent, unless they have moved the map since it last followed."""
        centre, self._followed_centre = self._followed_centre, None
        if centre is None or sip.isdeleted(self.canvas):
            return
        if centre.distance(self.canvas.center()) < self.canvas.mapUnitsPerPixel():
            self.canvas.setExtent(self._users_extent)
            self.canvas.refresh()

    def hide_results(self) -> None:
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            if node.itemVisibilityChecked() and node.layer() and is_result(node.layer()):
                node.setItemVisibilityChecked(False)
                self._hidden_ids.append(node.layerId())

    def show_results(self) -> None:
        """Shows again those that `hide_results` hid."""
        root = QgsProject.instance().layerTreeRoot()
        while self._hidden_ids:
            node = root.findLayer(self._hidden_ids.pop())
            if node is not None:
                node.setItemVisibilityChecked(True)
