"""Takes one shape, drawn on either picture or on the main map."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from qgis.core import QgsGeometry
from qgis.gui import QgsMapCanvas, QgsMapTool
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtGui import QColor

from ...labelling.tools import DrawTool
from .outline import COLOUR


class Drawing(QObject):
    drawn = pyqtSignal(QgsGeometry, object)  # and its CRS
    escaped = pyqtSignal()

    def __init__(self, canvases: Sequence[QgsMapCanvas]) -> None:
        super().__init__()
        self._tools = [DrawTool(canvas) for canvas in canvases]
        self._replaced: dict[DrawTool, QgsMapTool | None] = {}
        for tool, canvas in zip(self._tools, canvases):
            tool.colour = QColor(COLOUR)
            tool.finished.connect(partial(self._pass_on, canvas))
            tool.escaped.connect(self.escaped)

    def start(self) -> None:
        self.stop()
        for tool in self._tools:
            self._replaced[tool] = tool.canvas().mapTool()
            tool.canvas().setMapTool(tool)

    def stop(self) -> None:
        while self._replaced:
            tool, earlier = self._replaced.popitem()
            if not sip.isdeleted(tool) and tool.canvas().mapTool() is tool:
                tool.canvas().unsetMapTool(tool)
                if earlier is not None and not sip.isdeleted(earlier):
                    tool.canvas().setMapTool(earlier)

    def _pass_on(self, canvas: QgsMapCanvas, shape: QgsGeometry) -> None:
        self.drawn.emit(shape, canvas.mapSettings().destinationCrs())
