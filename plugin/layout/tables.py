"""A table that flows over pages, with its header on each. Lengths are in millimetres.

Each page's part is an item of its own: QGIS measures a whole table again for each of its frames.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from qgis.core import QgsLayoutFrame, QgsLayoutItemManualTable, QgsTableCell
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ...backend.contract.results.report import TableBlock
from .fonts import Font, Fonts, words_of
from .pages import HEIGHT, WIDTH, Box, Pages

_PADDING = 1.0
_GRID_WIDTH = 0.15
_SPARE_HEIGHT = 0.5
_SHORT_TEXT = 25  # characters: anything shorter, such as a date or a number, stays on one line
_WIDEST_WORD = 40.0  # a wider one is broken
_MOST_LINES = 40  # of a row; the rest goes on in another
_FEW_ROWS = 12  # a table with fewer is kept on one page


@dataclass(frozen=True)
class _WrappedRow:
    cells: list[str]
    text_height: float
    is_strong: bool

    @property
    def height(self) -> float:
        return self.text_height + 2 * _PADDING + _GRID_WIDTH


def add_table(pages: Pages, table: TableBlock) -> Iterator[None]:
    """Yields after each page, so that the caller can let QGIS answer the user."""
    widths = _column_widths(table, pages.fonts.strong_cell)
    header = _wrap_row(table.header, widths, pages.fonts, is_strong=True) if table.header else []
    rows = []
    for number, cells in enumerate(table.rows, 1):
        is_total = table.total and number == len(table.rows)
        rows += _wrap_row(cells, widths, pages.fonts, is_strong=is_total)

    while rows:
        stays_whole = len(rows) < _FEW_ROWS and _height(header + rows) < HEIGHT / 2
        count = len(rows) if stays_whole else 1
        if _height(header + rows[:count]) > pages.room():
            pages.new_page()
        while count < len(rows) and _height(header + rows[: count + 1]) <= pages.room():
            count += 1
        _add_part(pages, header + rows[:count], widths, table.numeric)
        rows = rows[count:]
        yield


def _height(rows: list[_WrappedRow]) -> float:
    return sum(row.height for row in rows) + _GRID_WIDTH + _SPARE_HEIGHT


def _column_widths(table: TableBlock, font: Font) -> list[float]:
    """Each column gets what its longest word needs, and then a share of the rest."""
    least, most = [], []
    for column in range(len(table.numeric)):
        lines = {line for row in table.rows for line in row[column].splitlines()}
        words = set()
        for line in lines:
            words.update([line] if len(line) < _SHORT_TEXT else words_of(line))
        if table.header:
            lines.add(table.header[column])
            words.update(words_of(table.header[column]))
        least.append(min(_widest(words, font), _WIDEST_WORD))
        most.append(min(_widest(lines, font), WIDTH))

    room = WIDTH - 2 * _PADDING * len(least)
    if sum(most) <= room:
        return [width * room / sum(most) for width in most]
    if sum(least) >= room:
        return [width * room / sum(least) for width in least]
    share = (room - sum(least)) / (sum(most) - sum(least))
    return [low + share * (high - low) for low, high in zip(least, most)]


def _widest(texts: set[str], font: Font) -> float:
    """An empty column is as wide as a digit."""
    return max(font.width(text.rstrip()) for text in texts | {"0"})


def _wrap_row(
    cells: Sequence[str], widths: list[float], fonts: Fonts, is_strong: bool
) -> list[_WrappedRow]:
    """One row, or several if it has too many lines for a page."""
    font = fonts.strong_cell if is_strong else fonts.cell
    wrapped = [font.wrap(cell, width) for cell, width in zip(cells, widths)]
    rows = []
    for start in range(0, max(map(len, wrapped)), _MOST_LINES):
        parts = [lines[start : start + _MOST_LINES] for lines in wrapped]
        texts = ["\n".join(line.rstrip() for line in part) for part in parts]
        text_height = max(map(len, parts)) * font.line_height
        rows.append(_WrappedRow(texts, text_height, is_strong))
    return rows


def _add_part(
    pages: Pages, rows: list[_WrappedRow], widths: list[float], numeric: Sequence[bool]
) -> None:
    top = pages.reserve(_height(rows))
    item = QgsLayoutItemManualTable.create(pages.layout)
    pages.layout.addMultiFrame(item)
    item.setContentTextFormat(pages.fonts.cell.format)
    item.setCellMargin(_PADDING)
    item.setVerticalGrid(False)
    item.setGridStrokeWidth(_GRID_WIDTH)
    item.setGridColor(QColor("#bbbbbb"))
    item.setTableContents([_cells(row, numeric, pages.fonts) for row in rows])
    item.setColumnWidths(widths)
    item.setRowHeights([row.text_height for row in rows])
    frame = QgsLayoutFrame(pages.layout, item)
    item.addFrame(frame)
    pages.place(frame, Box(0, top, WIDTH, _height(rows)))


def _cells(row: _WrappedRow, numeric: Sequence[bool], fonts: Fonts) -> list[QgsTableCell]:
    cells = []
    for text, is_number in zip(row.cells, numeric):
        cell = QgsTableCell(text)
        cell.setVerticalAlignment(Qt.AlignmentFlag.AlignTop)
        if is_number:
            cell.setHorizontalAlignment(Qt.AlignmentFlag.AlignRight)
        if row.is_strong:
            cell.setTextFormat(fonts.strong_cell.format)
            cell.setBackgroundColor(QColor("#f3f3f0"))
        cells.append(cell)
    return cells
