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
_MOST_KEPT_TOGETHER = HEIGHT / 4
_LEAST_LINES = 3  # of a paragraph, at the foot of a page
# A label evaluates these, so each is written as an expression that gives it back.
_ESCAPES = {"[%": "[% '[' || '%' %]", "$CURRENT_DATE": "[% '$' %]CURRENT_DATE"}


@dataclass(frozen=True)
class Box:
    """A rectangle on the current page, measured from the corner of its margins."""

    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class _HeldText:
    """Text that waits to go on the same page as whatever follows it."""

    lines: list[str]
    font: Font
    above: float

    @property
    def text_height(self) -> float:
        return len(self.lines) * self.font.line_height

    @property
    def height(self) -> float:
        return self.above + self.text_height


class Pages:
    """`pages_before` is how many pages earlier layouts have printed, for the page numbers."""

    def __init__(self, layout: QgsPrintLayout, footer: str, pages_before: int) -> None:
        self.layout = layout
        self.fonts = Fonts()
        self.count = 0
        self._footer = footer
        self._pages_before = pages_before
        self._top = 0.0  # of the room that is left on the current page
        self._held: list[_HeldText] = []

    def new_page(self) -> None:
        """Starts a page, with its footer and its number."""
        page = QgsLayoutItemPage(self.layout)
        page.setPageSize("A4")
        self.layout.pageCollection().addPage(page)
        self.count += 1
        self._top = 0.0

        font = self.fonts.small
        first_line = font.wrap(self._footer, WIDTH - 20)[0].strip()
        self.label(first_line, font, Box(0, HEIGHT + 4, WIDTH - 20, 5))
        number = self.label("", font, Box(WIDTH - 20, HEIGHT + 4, 20, 5))
        offset = f" + {self._pages_before}" if self._pages_before else ""
        number.setText(f"[% @layout_page{offset} %]")
        number.setHAlign(Qt.AlignmentFlag.AlignRight)

    def room(self) -> float:
        """The height that the next item can have on this page."""
        return HEIGHT - self._top - self._held_height()

    def reserve(self, height: float, below: float = 0) -> float:
        """Takes room for an item, under any text that was held for it, and returns its top.

        It starts a new page unless `below` fits as well, as for a caption.
        """
        needed = height + (below + _GAP) if below else height
        if needed > self.room() and self._top:
            self.new_page()
        self.flush()
        if height > self.room() and self._top:  # it can't share even a new page with that text
            self.new_page()
        top = self._top
        self._top = top + height + _GAP
        return top

    def write(self, text: str, font: Font, above: float = 0, keep_with_next: bool = False) -> None:
        """Adds a paragraph. A short one stays on one page, and a long one flows over several."""
        lines = font.wrap(text, WIDTH)
        held = _HeldText(lines, font, above)
        if keep_with_next and self._held_height() + held.height < _MOST_KEPT_TOGETHER:
            self._held.append(held)
            return
        while lines:
            if len(lines) * font.line_height < _MOST_KEPT_TOGETHER:
                count = len(lines)
            else:
                count = max(int(self.room() / font.line_height), _LEAST_LINES)
            part, lines = lines[:count], lines[count:]
            top = self.reserve(len(part) * font.line_height)
            self._add_lines(part, font, top)

    def flush(self) -> None:
        """Puts the text that is held on the current page."""
        for held in self._held:
            above = held.above if self._top else 0  # none at the top of a page
            self._add_lines(held.lines, held.font, self._top + above)
            self._top += held.text_height + above + _GAP
        self._held = []

    def place(self, item: QgsLayoutItem, box: Box) -> None:
        """Adds an item to the current page."""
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
        label.setText(_escaped(text))
        self.place(label, box)
        return label

    def picture(self, path: str, box: Box) -> QgsLayoutItemPicture:
        picture = QgsLayoutItemPicture(self.layout)
        formats = QgsLayoutItemPicture.Format
        file_format = formats.FormatSVG if path.endswith(".svg") else formats.FormatRaster
        picture.setPicturePath(path, file_format)
        self.place(picture, box)
        return picture

    def rule(self, left: float, top: float, width: float) -> None:
        """Draws a horizontal line."""
        start = self.layout.pageCollection().pagePositionToLayoutPosition(
            self.count - 1, QgsLayoutPoint(_MARGIN + left, _MARGIN + top)
        )
        line = QgsLayoutItemPolyline(QPolygonF([start, start + QPointF(width, 0)]), self.layout)
        line.setSymbol(QgsLineSymbol.createSimple({"color": INK, "width": "0.25"}))
        self.layout.addLayoutItem(line)

    def _held_height(self) -> float:
        return sum(held.height + _GAP for held in self._held)

    def _add_lines(self, lines: list[str], font: Font, top: float) -> None:
        height = len(lines) * font.line_height + _GAP
        self.label("".join(lines).rstrip(), font, Box(0, top, WIDTH, height))


def _escaped(text: str) -> str:
    pattern = "|".join(map(re.escape, _ESCAPES))
    return re.sub(pattern, lambda found: _ESCAPES[found[0]], text)
