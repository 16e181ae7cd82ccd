"""Ways of arranging widgets that several parts of the dock use."""

from __future__ import annotations

from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtWidgets import QHBoxLayout, QLabel, QLayout, QVBoxLayout, QWidget


def folded(title: str, layout: QLayout) -> QgsCollapsibleGroupBoxBasic:
    contents = QWidget()  # the box hides this, whatever shows itself inside it meanwhile
    contents.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    box = QgsCollapsibleGroupBoxBasic(title)
    QVBoxLayout(box).addWidget(contents)
    box.setCollapsed(True)
    return box


def heading(text: str) -> QLabel:
    label = QLabel(text)
    font = label.font()
    font.setBold(True)
    label.setFont(font)
    label.setMinimumHeight(2 * label.fontMetrics().height())
    return label


def row(first: QWidget, *others: QWidget) -> QHBoxLayout:
    """Side by side, with the spare room given to the first."""
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(first, 1)
    for widget in others:
        layout.addWidget(widget)
    return layout


def column(parent: QWidget, *parts: QWidget | QLayout) -> QVBoxLayout:
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        (layout.addLayout if isinstance(part, QLayout) else layout.addWidget)(part)
    return layout
