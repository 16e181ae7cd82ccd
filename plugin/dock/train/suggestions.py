"""Steps through the tiles that are worth labelling, beside the picture of how they were chosen."""

from __future__ import annotations

from qgis.core import QgsFeatureRequest, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QGridLayout, QWidget

from ...wording import percent, tr
from ..widgets import Note, open_on_desktop, tool_button

_PICTURE_LINES = 7


class Suggestions(QWidget):
    def __init__(self, canvas: QgsMapCanvas, parent: QWidget) -> None:
        super().__init__(parent)
        self._canvas = canvas
        self._layer_id = self._picture_path = ""
        self._index = 0
        self.caption = Note(self)
        self.back = tool_button(tr("Previous place"), lambda: self._go_to(self._index - 1))
        self.back.setArrowType(Qt.ArrowType.LeftArrow)
        self.next = tool_button(tr("Next place"), lambda: self._go_to(self._index + 1))
        self.next.setArrowType(Qt.ArrowType.RightArrow)
        tip = tr("Places that look alike lie close together. Click to enlarge.")
        self.picture = tool_button(tip, self._open_picture)
        side = _PICTURE_LINES * self.fontMetrics().height()
        self.picture.setIconSize(QSize(side, side))
        self.picture.setAutoRaise(True)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self.picture, 0, 0, 2, 1)
        grid.addWidget(self.caption, 0, 1, 1, 3)
        grid.addWidget(self.back, 1, 1)
        grid.addWidget(self.next, 1, 2)
        grid.setColumnStretch(3, 1)
        QgsProject.instance().layersRemoved.connect(self._forget)
        self.hide()

    def show_tiles(self, layer: QgsVectorLayer, picture: str) -> None:
        self._layer_id, self._picture_path = layer.id(), picture
        self.picture.setIcon(QIcon(picture))
        self.show()
        self._go_to(0)

    def _go_to(self, index: int) -> None:
        layer = QgsProject.instance().mapLayer(self._layer_id)
        tiles = list(layer.getFeatures(QgsFeatureRequest().addOrderBy("rank")))
        if not tiles:
            self.hide()
            return
        self._index = index % len(tiles)
        tile = tiles[self._index]
        caption = tr("Place {number} of {count}. About {share} of the imagery looks like it.")
        self.caption.say(
            caption.format(number=self._index + 1, count=len(tiles), share=percent(tile["share"]))
        )
        box = tile.geometry().boundingBox().scaled(1.15)
        self._canvas.setExtent(self._canvas.mapSettings().layerExtentToOutputExtent(layer, box))
        self._canvas.refresh()

    def _open_picture(self) -> None:
        open_on_desktop(self._picture_path)

    def _forget(self, layer_ids: list[str]) -> None:
        if self._layer_id in layer_ids:
            self.hide()
