"""The loss and the IoU of a training run, drawn as they arrive."""

from __future__ import annotations

import math

from qgis.PyQt.QtCore import QLocale, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from ....backend.contract.events import Curve
from ...wording import tr
from ..widgets import tooltip

_COLOURS = {
    "pretraining": "#cc79a7",
    "teacher": "#0072b2",
    "student": "#009e73",
    "clearing": "#d55e00",
    "extent": "#009e73",
}
_HEIGHT_LINES = 7
Point = tuple[str, float, float]  # a stage, how far through the job, and the value


class Curves(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.points: list[Curve] = []
        self.setFixedHeight(_HEIGHT_LINES * self.fontMetrics().height())
        self.setAccessibleName(tr("How the learning is going"))
        self.setToolTip(
            tooltip(
                tr(
                    "The error should fall as the model learns. The match is with your labels, in "
                    "places that it does not learn from: 1 is perfect."
                )
            )
        )
        self.clear()

    def clear(self) -> None:
        self.points = []
        self.hide()

    def add(self, point: Curve) -> None:
        self.points.append(point)
        self.setVisible(len(self.points) > 1)  # Quick gives one point, which is no curve
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        losses = [(p.stage, p.fraction, p.loss) for p in self.points if math.isfinite(p.loss)]
        ious = [(p.stage, p.fraction, p.iou) for p in self.points if p.iou is not None]
        line = self.fontMetrics().height()
        width, height = (self.width() - line) / 2, self.height() - 2.4 * line
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        top = max((loss for _, _, loss in losses), default=0) or 1
        left = QRectF(0.5, 1.2 * line, width, height)
        self._plot(painter, left, tr("Error"), losses, top)
        self._plot(painter, left.translated(width + line - 1, 0), tr("Match"), ious, 1)
        self._legend(painter)
        painter.end()

    def _plot(
        self, painter: QPainter, frame: QRectF, title: str, points: list[Point], top: float
    ) -> None:
        painter.fillRect(frame, self.palette().base())
        painter.setPen(self.palette().mid().color())
        painter.drawRect(frame)
        painter.setPen(self.palette().text().color())
        above = QRectF(frame.left(), 0, frame.width(), frame.top())
        painter.drawText(above, Qt.AlignmentFlag.AlignLeft, title)
        if points:
            latest = QLocale().toString(float(points[-1][2]), "f", 2)
            painter.drawText(above, Qt.AlignmentFlag.AlignRight, latest)
        inner = frame.adjusted(4, 4, -4, -4)
        for stage, colour in _COLOURS.items():
            curve = QPolygonF(
                [
                    QPointF(
                        inner.left() + inner.width() * fraction,
                        inner.bottom() - inner.height() * value / top,
                    )
                    for its_stage, fraction, value in points
                    if its_stage == stage
                ]
            )
            painter.setPen(QPen(QColor(colour), 1.5))
            painter.drawPolyline(curve)
            if not curve.isEmpty():  # so that a lone point shows
                painter.drawEllipse(curve.last(), 1.5, 1.5)

    def _legend(self, painter: QPainter) -> None:
        names = {
            "pretraining": tr("Near infrared"),
            "teacher": tr("Your labels"),
            "student": tr("Fast model"),
            "clearing": tr("Clearing"),
            "extent": tr("Vegetation"),
        }
        x, metrics = 0, self.fontMetrics()
        for stage in dict.fromkeys(point.stage for point in self.points):
            # The words keep the theme's colour, since blue can't be read on a dark one.
            ink = self.palette().windowText().color()
            for text, colour in (("— ", QColor(_COLOURS[stage])), (f"{names[stage]}   ", ink)):
                painter.setPen(colour)
                painter.drawText(x, self.height() - metrics.descent(), text)
                x += metrics.horizontalAdvance(text)
