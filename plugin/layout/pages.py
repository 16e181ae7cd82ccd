"""A layout's A4 pages, filled from the top down. Lengths are in millimetres."""

from __future__ import annotations

import re
from dataclasses import dataclass

from qgis.core import (
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemPage,
    QgsLayoutItemPicture,
    QgsLayoutItemPolyline,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLineSymbol,
    QgsPrintLayout,
)
from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtGui import QPolygonF

from .fonts import INK, Font, Fonts

WIDTH, HEIGHT = 180.0, 265.0  # within the margins
_MARGIN = 15.0
_GAP = 1.8
_MOST_HELD = HEIGHT / 4
# A label evaluates these, so each is written as an expression that gives it back.
_ESCAPES = {"[%": "[% '[' || '%' %]", "$CURRENT_DATE": "[% '$' %]CURRENT_DATE"}


def literal(text: str) -> str:
    return re.sub("|".join(map(re.escape, _ESCAPES)), lambda found: _ESCAPES[found[0]], text)


@dataclass(frozen=True)
class Box:
    """On the current page, from the corner of its margins."""

    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class _Held:
    lines: list[str]
    font: Font
    above: float

    @property
    def height(self) -> float:
        return self.above + len(self.lines) * self.font.line_height


class Pages:
    def __init__(self, layout: QgsPrintLayout, footer: str, pages_before: int) -> None:
        self.layout, self.fonts = layout, Fonts()
        self.count = 0
        self._footer, self._pages_before = footer, pages_before
        self._top = 0.0
        self._held: list[_Held] = []

    def turn(self) -> None:
        page = QgsLayoutItemPage(self.layout)
        page.setPageSize("A4")
        self.layout.pageCollection().addPage(page)
        self.count, self._top = self.count + 1, 0.0
        font = self.fonts.small
        footer = font.wrap(self._footer, WIDTH - 20)[0].strip()
        self.label(footer, font, Box(0, HEIGHT + 4, WIDTH - 20, 5))
        number = self.label("", font, Box(WIDTH - 20, HEIGHT + 4, 20, 5))
        offset = f" + {self._pages_before}" if self._pages_before else ""
        number.setText(f"[% @layout_page{offset} %]")
        number.setHAlign(Qt.AlignmentFlag.AlignRight)

    def room(self) -> float:
        """What the next item can have of this page."""
        return HEIGHT - self._top - sum(held.height + _GAP for held in self._held)

    def take(self, height: float, below: float = 0) -> float:
        """The top of that much room, under any text that was held for it, with more `below`."""
        if height + (below and below + _GAP) > self.room() and self._top:
            self.turn()
        self.release()
        if height > self.room() and self._top:  # the two can't share even an empty page
            self.turn()
        top, self._top = self._top, self._top + height + _GAP
        return top

    def write(self, text: str, font: Font, above: float = 0, hold: bool = False) -> None:
        """Text that is held, as a heading is, goes on the page of whatever follows it."""
        lines = font.wrap(text, WIDTH)
        held = _Held(lines, font, above)
        if hold and HEIGHT - self._top - self.room() + held.height < _MOST_HELD:
            self._held.append(held)
            return
        while lines:
            is_short = len(lines) * font.line_height < _MOST_HELD
            count = len(lines) if is_short else max(int(self.room() / font.line_height), 3)
            part, lines = lines[:count], lines[count:]
            self._lines(part, font, self.take(len(part) * font.line_height))

    def release(self) -> None:
        for held in self._held:
            above = held.above if self._top else 0
            self._lines(held.lines, held.font, self._top + above)
            self._top += held.height - held.above + above + _GAP
        self._held = []

    def place(self, item: QgsLayoutItem, box: Box) -> None:
        if item.scene() is None:
            self.layout.addLayoutItem(item)
        item.attemptResize(QgsLayoutSize(box.width, box.height))
        corner = QgsLayoutPoint(_MARGIN + box.left, _MARGIN + box.top)
        item.attemptMove(corner, page=self.count - 1)

    def label(self, text: str, font: Font, box: Box) -> QgsLayoutItemLabel:
        label = QgsLayoutItemLabel(self.layout)
        if hasattr(label, "setTextFormat"):
            label.setTextFormat(font.format)
        else:  # before QGIS 3.24
            label.setFont(font.format.toQFont())
            label.setFontColor(font.format.color())
        label.setHAlign(Qt.AlignmentFlag.AlignLeft)
        label.setText(literal(text))
        self.place(label, box)
        return label

    def picture(self, path: str, box: Box) -> QgsLayoutItemPicture:
        picture = QgsLayoutItemPicture(self.layout)
        formats = QgsLayoutItemPicture.Format
        picture.setPicturePath(
            path, formats.FormatSVG if path.endswith(".svg") else formats.FormatRaster
        )
        self.place(picture, box)
        return picture

    def rule(self, left: float, top: float, width: float) -> None:
        start = self.layout.pageCollection().pagePositionToLayoutPosition(
            self.count - 1, QgsLayoutPoint(_MARGIN + left, _MARGIN + top)
        )
        line = QgsLayoutItemPolyline(QPolygonF([start, start + QPointF(width, 0)]), self.layout)
        line.setSymbol(QgsLineSymbol.createSimple({"color": INK, "width": "0.25"}))
        self.layout.addLayoutItem(line)

    def _lines(self, lines: list[str], font: Font, top: float) -> None:
        height = len(lines) * font.line_height + _GAP
        self.label("".join(lines).rstrip(), font, Box(0, top, WIDTH, height))
