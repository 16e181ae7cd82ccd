"""How a training run is going, and then the model that it made."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from pathlib import Path

from qgis.PyQt.QtCore import QLocale, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QPushButton, QVBoxLayout, QWidget

from ....backend.contract.card import Card
from ....backend.contract.codec import decode
from ....backend.contract.events import Curve
from ...layers.training import score_lines
from ...processing.base import Parameters
from ...wording import language, percent, tr
from ..map.model import features_button
from ..widgets import Note, bullets, column, folded, heading, open_on_desktop, row, tooltip

_STAGE_COLOURS = {
    "pretraining": "#cc79a7",
    "teacher": "#0072b2",
    "student": "#009e73",
    "clearing": "#d55e00",
    "extent": "#009e73",
}
_HEIGHT_LINES = 7
_Point = tuple[str, float, float]  # a stage, how far through the job, and the value


class TrainedModelBox(QWidget):
    """The new model: why it was kept, how it scores, and what to do with it."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.path = Path()
        self.heading = heading(self)
        self.verdict = Note(self)
        self.details = Note(self)
        self.map_button = QPushButton(tr("Map with it"))
        self.features_button = features_button()
        open_button = QPushButton(tr("Open folder"))
        open_button.setToolTip(tr("The model is one file, which you can send to a colleague."))
        open_button.clicked.connect(self._open_folder)
        details = QVBoxLayout()
        details.addWidget(self.details)
        details.addWidget(self.features_button)
        buttons = row(self.map_button, open_button)
        column(self, self.heading, self.verdict, buttons, folded(tr("Scores"), details))
        self.hide()

    def show_model(self, outputs: Parameters, notices: Sequence[str]) -> None:
        self.path = Path(outputs["OUTPUT"])
        if outputs["STOPPED"]:
            title = tr("{name} was stopped early, and saved")
        else:
            title = tr("{name} is ready")
        self.heading.say(title.format(name=self.path.stem))
        self.heading.setToolTip(tooltip(str(self.path)))
        card = decode(Card, json.loads(outputs["CARD"]))
        reason = outputs["REASON"]
        match = _describe_match(card)
        others = bullets(notice for notice in notices if notice != reason)
        self.verdict.say(f"{match or reason}\n{others}".strip())
        scores = score_lines(card.translated(language()).scores)
        self.details.say(f"{reason}\n{bullets(scores)}".strip())
        self.show()

    def _open_folder(self) -> None:
        open_on_desktop(self.path.parent)


class TrainingCurves(QWidget):
    """The loss and the IoU of a training run, drawn as they arrive."""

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
        self._paint_plot(painter, left, tr("Error"), losses, top)
        self._paint_plot(painter, left.translated(width + line - 1, 0), tr("Match"), ious, 1)
        self._paint_legend(painter)
        painter.end()

    def _paint_plot(
        self, painter: QPainter, frame: QRectF, title: str, points: list[_Point], top: float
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
        for stage, colour in _STAGE_COLOURS.items():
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

    def _paint_legend(self, painter: QPainter) -> None:
        names = {
            "pretraining": tr("Near infrared"),
            "teacher": tr("Your labels"),
            "student": tr("Fast model"),
            "clearing": tr("Clearing"),
            "extent": tr("Vegetation"),
        }
        metrics = self.fontMetrics()
        x = 0
        for stage in dict.fromkeys(point.stage for point in self.points):
            # The words keep the theme's colour, since blue can't be read on a dark one.
            ink = self.palette().windowText().color()
            for text, colour in (
                ("— ", QColor(_STAGE_COLOURS[stage])),
                (f"{names[stage]}   ", ink),
            ):
                painter.setPen(colour)
                painter.drawText(x, self.height() - metrics.descent(), text)
                x += metrics.horizontalAdvance(text)


def _describe_match(card: Card) -> str:
    """The IoU on held-out places, in plain words. A model that was only prompted has none."""
    for name, score in card.scores.items():
        if name.startswith("held-out places") and name.endswith("IoU"):
            text = tr("Its match with your labels is {share}, in places that it had not seen.")
            return text.format(share=percent(round(score, 2)))
    return ""
