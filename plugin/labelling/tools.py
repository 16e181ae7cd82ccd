"""The map tools: one to draw a shape, and one to point at something for the backend to outline."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsPointXY, QgsRectangle, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import QPoint, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent, QKeySequence

_DRAG_PIXELS = 6  # a shorter drag counts as a click


class LabelTool(QgsMapTool):
    """Previews a shape as the mouse makes it. Esc drops it, and Ctrl+Z asks for an undo."""

    finished = pyqtSignal(QgsGeometry)  # in the map's CRS
    undo_asked = pyqtSignal()
    escaped = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.colour = QColor()
        self._band: QgsRubberBand | None = None
        self._pressed: QPoint | None = None
        self._dragging = False

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._dragging = event.pixelPoint(), False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Undo):
            self.undo_asked.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.clear()
            self.escaped.emit()

    def deactivate(self) -> None:
        self.clear()
        super().deactivate()

    def clear(self) -> None:
        self._pressed, self._dragging = None, False
        if self._band is not None:
            self.canvas().scene().removeItem(self._band)
            self._band = None

    def _is_drag(self, event: QgsMapMouseEvent) -> bool:
        if self._pressed is not None:
            moved = (event.pixelPoint() - self._pressed).manhattanLength()
            self._dragging = self._dragging or moved > _DRAG_PIXELS
        return self._dragging

    def _preview(self, shape: QgsGeometry) -> None:
        if self._band is None:
            self._band = QgsRubberBand(self.canvas(), QgsWkbTypes.GeometryType.PolygonGeometry)
            self._band.setWidth(2)
        self._band.setStrokeColor(self.colour)
        self._band.setFillColor(QColor(*self.colour.getRgb()[:3], 60))
        self._band.setToGeometry(shape, None)

    def _finish(self, shape: QgsGeometry) -> None:
        self.clear()
        self.finished.emit(shape)


class DrawTool(LabelTool):
    """Drag around the ground, or click its corners and right-click."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self._points: list[QgsPointXY] = []
        self._has_corners = False

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        super().canvasPressEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self._has_corners = bool(self._points)
            self._points.append(event.mapPoint())

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._is_drag(event):
            self._points.append(event.mapPoint())
        if self._points:
            self._preview(QgsGeometry.fromPolygonXY([[*self._points, event.mapPoint()]]))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        # A drag among clicked corners is one side of the shape, and not the whole of it.
        traced = self._dragging and not self._has_corners
        self._pressed, self._dragging = None, False
        if self._points and (traced or event.button() == Qt.MouseButton.RightButton):
            self._finish(QgsGeometry.fromPolygonXY([self._points]))

    def clear(self) -> None:
        self._points = []
        super().clear()


class OutlineTool(LabelTool):
    """Gives a point for a click, and a rectangle for a drag."""

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._is_drag(event):
            self._preview(self._box(event))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if self._pressed is not None and event.button() == Qt.MouseButton.LeftButton:
            point = QgsGeometry.fromPointXY(event.mapPoint())
            self._finish(self._box(event) if self._is_drag(event) else point)

    def _box(self, event: QgsMapMouseEvent) -> QgsGeometry:
        start = self.toMapCoordinates(self._pressed)
        return QgsGeometry.fromRect(QgsRectangle(start, event.mapPoint()))
