"""The hectares of the last run, with what the backend assumed or corrected."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QColor, QDesktopServices
from qgis.PyQt.QtWidgets import (
    QGridLayout,
    QHeaderView,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from ..results.names import by_kind, kind_names, period
from ..results.styles import COLOURS
from ..wording import hectares, tr
from .text import Note, tooltip


class Totals(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.folder = Path()
        self.heading = Note(self)
        self.notices = Note(self)
        open_button = QPushButton(tr("Open folder"))
        open_button.clicked.connect(self._open_folder)
        self.table = QTreeWidget()
        self.table.setHeaderLabels([tr("Layer"), tr("Hectares"), tr("Not assessed")])
        self.table.setIndentation(self.fontMetrics().height() // 2)
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setItemsExpandable(False)
        self.table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.heading, 0, 0)
        layout.addWidget(open_button, 0, 1)
        layout.addWidget(self.table, 1, 0, 1, 2)
        layout.addWidget(self.notices, 2, 0, 1, 2)
        layout.setColumnStretch(0, 1)

    def show_summary(self, folder: Path, summary: dict[str, Any], notices: Sequence[str]) -> None:
        self.folder = folder
        heading = tr("{hectares} ha mapped with the {model} model").format(
            hectares=hectares(summary["area_hectares"]), model=summary["model"]["name"]
        )
        self.heading.say(heading)
        self.heading.setToolTip(tooltip(str(folder)))
        self.notices.say("\n".join(f"• {notice}" for notice in notices))
        self.table.clear()
        kinds = by_kind(summary)
        for kind, entries in kinds.items():
            parent = QTreeWidgetItem(self.table, [kind_names()[kind]])
            parent.setData(0, Qt.ItemDataRole.DecorationRole, QColor(COLOURS[kind]))
            parent.setFirstColumnSpanned(True)
            parent.addChildren([_row(entry) for entry in entries])
        self.table.expandAll()
        # Tall enough for every row: the tab scrolls as a whole.
        rows = (len(kinds) + len(summary["layers"])) * self.table.sizeHintForRow(0)
        frame = self.table.header().sizeHint().height() + 2 * self.table.frameWidth()
        self.table.setFixedHeight(rows + frame)
        self.show()

    def _open_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.folder)))


def _row(entry: dict[str, Any]) -> QTreeWidgetItem:
    areas = [hectares(entry["hectares"]), hectares(entry["not_assessed_hectares"])]
    row = QTreeWidgetItem([period(entry), *areas])
    row.setToolTip(0, tooltip(period(entry)))
    row.setToolTip(1, tr("Patches: {count}").format(count=entry["patches"]))
    obscured = tr("{hectares} ha of this is cloud, shadow or snow")
    row.setToolTip(2, obscured.format(hectares=hectares(entry["obscured_hectares"])))
    for column in (1, 2):
        row.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return row
