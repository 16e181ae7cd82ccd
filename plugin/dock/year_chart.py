"""Hectares by year, drawn here so that it follows QGIS's theme and language."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from qgis.PyQt.QtCore import QLocale, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent
from qgis.PyQt.QtWidgets import QWidget

from ..layers.names import kind_names
from ..layers.styles import COLOURS
from ..wording import hectares, tr
from .widgets import tooltip

_KINDS = ("clearing", "regrowth", "green_up")
_HEIGHT_LINES = 10


class YearChart(QWidget):
    """The table beside it has each kind's colour, which serves as its legend."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.years: Sequence[dict[str, Any]] = []
        self.setFixedHeight(_HEIGHT_LINES * self.fontMetrics().height())
        self.setAccessibleName(tr("Hectares by year"))

    def show_years(self, years: Sequence[dict[str, Any]]) -> None:
        self.years = years
        figures = "\n".join(map(_describe, years))
        self.setToolTip(tooltip(figures))
        self.setAccessibleDescription(figures)
        self.setVisible(bool(years))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.years:
            return
        metrics, line = self.fontMetrics(), self.fontMetrics().height()
        ticks = _ticks(max(year[kind] for year in self.years for kind in _KINDS))
        labels = [QLocale().toString(tick, "g", 8) for tick in ticks]
        left = max(map(metrics.horizontalAdvance, labels)) + line / 3
        frame = QRectF(left, 1.7 * line, self.width() - left - 1, self.height() - 3 * line)
        painter = QPainter(self)
        painter.fillRect(frame, self.palette().base())
        for tick, label in zip(ticks, labels):
            y = frame.bottom() - frame.height() * tick / ticks[-1]
            painter.setPen(self.palette().mid().color())
            painter.drawLine(QPointF(frame.left(), y), QPointF(frame.right(), y))
            painter.setPen(self.palette().windowText().color())
            beside = QRectF(0, y - line / 2, left - line / 3, line)
            painter.drawText(beside, Qt.AlignmentFlag.AlignRight, label)
        painter.drawText(0, metrics.ascent(), tr("Hectares by the year first seen"))
        self._bars(painter, frame, ticks[-1])
        painter.end()

    def _bars(self, painter: QPainter, frame: QRectF, top: float) -> None:
        metrics, slot = self.fontMetrics(), frame.width() / len(self.years)
        width = slot / (len(_KINDS) + 1)
        widest = max(metrics.horizontalAdvance(f"{year['year']} ") for year in self.years)
        every = math.ceil(widest / slot)
        for index, year in enumerate(self.years):
            x = frame.left() + index * slot
            for place, kind in enumerate(_KINDS):
                if year[kind]:
                    height = max(frame.height() * year[kind] / top, 1)  # a little is not none
                    bar = QRectF(x + (place + 0.5) * width, frame.bottom() - height, width, height)
                    painter.fillRect(bar, QColor(COLOURS[kind]))
            if index % every == 0:
                start = x + (slot - metrics.horizontalAdvance(year["year"])) / 2
                start = max(0, min(start, self.width() - widest))
                painter.drawText(QPointF(start, self.height() - metrics.descent()), year["year"])


def _describe(year: dict[str, Any]) -> str:
    figure = tr("{layer}: {hectares} ha")
    figures = (figure.format(layer=kind_names()[k], hectares=hectares(year[k])) for k in _KINDS)
    return f"{year['year']}. {'; '.join(figures)}"


def _ticks(most: float) -> list[float]:
    """Round numbers, from 0 to at least `most`."""
    most = most or 1
    power = 10.0 ** math.floor(math.log10(most / 4))
    step = next(power * factor for factor in (1, 2, 5, 10) if 4 * power * factor >= most)
    return [step * index for index in range(math.ceil(most / step) + 1)]
