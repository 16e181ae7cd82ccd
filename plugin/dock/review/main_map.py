"""What a review does to QGIS's own map: follow the patch, and hide the answers from a sample."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsPointXY, QgsProject, QgsRectangle
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip

from ...layers.results import is_result
from ...review.result import Result, moved
from .outline import Outline
from .place import Place

_WIDER = 2.0  # than the viewer


class MainMap:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self.canvas = canvas
        self.outline = Outline(canvas)
        self._hidden: list[str] = []  # the layers' ids
        self._own_view = QgsRectangle()  # the user's, before the map began to follow
        self._led_to: QgsPointXY | None = None

    def follow(self, result: Result, place: Place, outline: QgsGeometry) -> None:
        crs = self.canvas.mapSettings().destinationCrs()
        view = moved(QgsGeometry.fromRect(place.view(result)), result.crs, crs)
        self.outline.show(moved(outline, result.crs, crs))
        if not view.isEmpty():
            if self._led_to is None:
                self._own_view = self.canvas.extent()
            self.canvas.setExtent(view.boundingBox().scaled(_WIDER))
            self.canvas.refresh()
            self._led_to = self.canvas.center()

    def restore_view(self) -> None:
        """Unless the user has moved the map since it last followed a patch."""
        led_to, self._led_to = self._led_to, None
        if led_to is None or sip.isdeleted(self.canvas):
            return
        if led_to.distance(self.canvas.center()) < self.canvas.mapUnitsPerPixel():
            self.canvas.setExtent(self._own_view)
            self.canvas.refresh()

    def hide_results(self) -> None:
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            if node.itemVisibilityChecked() and node.layer() and is_result(node.layer()):
                node.setItemVisibilityChecked(False)
                self._hidden.append(node.layerId())

    def show_results(self) -> None:
        root = QgsProject.instance().layerTreeRoot()
        while self._hidden:
            if (node := root.findLayer(self._hidden.pop())) is not None:
                node.setItemVisibilityChecked(True)
