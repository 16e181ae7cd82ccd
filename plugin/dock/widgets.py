"""The building blocks of every tab: text, tables, buttons, layouts and keyboard order."""

from __future__ import annotations

import html
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Callable

from qgis.core import QgsApplication
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtCore import QObject, Qt, QTimer, QUrl
from qgis.PyQt.QtGui import QColor, QDesktopServices
from qgis.PyQt.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QFormLayout,
    QGroupBox,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QMessageBox,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ...backend.contract.kinds import KINDS

_HEADING_STYLE = "QLabel { font-weight: bold }"  # a dark theme's style sheet overrules setFont
_PROBLEM_STYLE = "QLabel { border: 0 solid #d55e00; border-left-width: 3px; padding: 2px }"
_MOST_ROWS = 20  # a longer table gets a scroll bar


class Note(QLabel):
    """A wrapped, selectable label that takes no room while it is empty.

    Its text is plain, since Qt would take a layer called <b>old</b> for markup.
    """

    def __init__(self, parent: QWidget, text: str = "", style: str = "") -> None:
        super().__init__(parent)
        self._style = style
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        # A long path can't wrap, and must not widen the panel.
        policy = self.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
        self.setSizePolicy(policy)
        self.say(text)

    def say(self, text: str, problem: bool = False) -> None:
        """Show the text, with a coloured bar beside it if it is a problem."""
        self.setText(text)
        self.setStyleSheet(_PROBLEM_STYLE if problem else self._style)
        self.setHidden(not text)


def heading(parent: QWidget, text: str = "") -> Note:
    return Note(parent, text, _HEADING_STYLE)


def bullets(lines: Iterable[str]) -> str:
    """A bulleted list, without repeats."""
    return "\n".join(f"• {line}" for line in dict.fromkeys(lines))


def tooltip(text: str) -> str:
    """Plain text as a tooltip that wraps."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


class NumberTable(QTreeWidget):
    """A tree of numbers that is as tall as its open rows, since the tab scrolls as a whole."""

    def __init__(self, headings: Sequence[str]) -> None:
        super().__init__()
        self.setHeaderLabels(headings)
        self.setAccessibleName(", ".join(headings))
        self.setIndentation(self.fontMetrics().height())
        self.setUniformRowHeights(True)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.itemExpanded.connect(self.fit)
        self.itemCollapsed.connect(self.fit)

    def fit(self) -> None:
        """Resize to the rows that show. Call it after filling the table."""
        rows = self.topLevelItemCount()
        for index in range(self.topLevelItemCount()):
            parent = self.topLevelItem(index)
            if parent.isExpanded():
                rows += parent.childCount()
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAsNeeded if rows > _MOST_ROWS else policy.ScrollBarAlwaysOff
        )
        frame = self.header().sizeHint().height() + 2 * self.frameWidth()
        self.setFixedHeight(min(rows, _MOST_ROWS) * self.sizeHintForRow(0) + frame)


def table_row(name: str, *numbers: str) -> QTreeWidgetItem:
    """A name, and then numbers aligned to the right."""
    row = QTreeWidgetItem([name, *numbers])
    row.setToolTip(0, tooltip(name))
    for column in range(1, row.columnCount()):
        row.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return row


def in_colour(row: QTreeWidgetItem, kind: str) -> QTreeWidgetItem:
    """Give the row a swatch of the colour that this kind of layer has on the map."""
    row.setData(0, Qt.ItemDataRole.DecorationRole, QColor(KINDS[kind].colour))
    return row


def narrow(box: QComboBox, name: str = "") -> QComboBox:
    """Keep a long entry from widening the panel. A screen reader says `name`."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setAccessibleName(name)
    return box


def tool_button(tip: str, action: Callable[[], None]) -> QToolButton:
    button = QToolButton()
    button.setToolTip(tip)
    button.setAccessibleName(tip)
    button.clicked.connect(action)
    return button


def browse_button(tip: str, action: Callable[[], None]) -> QToolButton:
    button = tool_button(tip, action)
    button.setIcon(QgsApplication.getThemeIcon("/mActionFileOpen.svg"))
    return button


class Form(QFormLayout):
    """Rows of a label and its field. A field goes under a label that leaves it no room."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setContentsMargins(0, 0, 0, 0)
        self.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        # On macOS they would keep to their least width.
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add(self, label: str, field: QWidget | QLayout) -> None:
        self.addRow(label, field)
        for part in stops(field):  # a screen reader finds no label for a part of a field
            if not isinstance(part, QAbstractButton) and not part.accessibleName():
                part.setAccessibleName(label)

    def show_row(self, field: QWidget, shown: bool) -> None:
        field.setVisible(shown)
        if label := self.labelForField(field):
            label.setVisible(shown)


def folded(title: str, layout: QLayout) -> QgsCollapsibleGroupBoxBasic:
    """A collapsible group, which starts collapsed."""
    # In a widget of its own, so that a child that shows itself stays hidden while it is collapsed.
    contents = QWidget()
    contents.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    box = QgsCollapsibleGroupBoxBasic(title)
    QVBoxLayout(box).addWidget(contents)
    box.setCollapsed(True)
    box.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # only its arrow answers to keys
    next(stops(box)).setAccessibleName(title)
    return box


def row(first: QWidget, *others: QWidget) -> QHBoxLayout:
    """Side by side, with the spare room given to the first."""
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(first, 1)
    for widget in others:
        layout.addWidget(widget)
    return layout


def column(parent: QWidget, *parts: QWidget | QLayout) -> QVBoxLayout:
    """Lay the parts out in the parent, from top to bottom."""
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def order_tabbing(first: QWidget, page: QWidget) -> None:
    """Make the Tab key follow the page's layout. Qt's own order is that of creation."""
    for widget in stops(page):
        QWidget.setTabOrder(first, widget)
        first = widget


def stops(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    """The widgets that the Tab key may reach, in reading order, hidden ones too."""
    if isinstance(part, QLayout):
        for item in map(part.itemAt, range(part.count())):
            yield from stops(item.widget() or item.layout())
    elif isinstance(part, QScrollArea):
        yield from stops(part.widget())
    elif part is not None:
        if isinstance(part, QGroupBox):  # the arrow that unfolds it is in no layout
            yield part.findChild(QToolButton, "collapseButton")
        elif part.focusPolicy() not in (Qt.FocusPolicy.NoFocus, Qt.FocusPolicy.ClickFocus):
            yield part
        yield from stops(QWidget.layout(part))


def delayed(parent: QObject, action: Callable[[], None], milliseconds: int = 0) -> QTimer:
    """Each start() puts the action off again, so that a burst of changes causes one."""
    timer = QTimer(parent)
    timer.setSingleShot(True)
    timer.setInterval(milliseconds)
    timer.timeout.connect(action)
    return timer


def agrees(parent: QWidget, question: str) -> bool:
    """Ask before something that loses work. Enter answers no."""
    yes, no = QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No
    return bool(QMessageBox.question(parent, "Coppice", question, yes | no, no) == yes)


def open_on_desktop(path: Path | str) -> bool:
    return bool(QDesktopServices.openUrl(QUrl.fromLocalFile(str(path))))
