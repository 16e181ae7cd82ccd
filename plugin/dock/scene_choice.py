"""Which scene was chosen for each year, and how clear the others were."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from qgis.PyQt.QtWidgets import QTreeWidgetItem, QWidget

from ..wording import percent, tr
from .widgets import Note, Table, column, table_row, tooltip


class SceneChoice(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.heading = Note(self)
        self.table = Table([tr("Scene"), tr("Area clear")])
        column(self, self.heading, self.table)

    def show_choice(self, scenes: Sequence[dict[str, Any]]) -> None:
        heading = tr("{chosen} of {count} scenes chosen. Open a row for that year's others.")
        chosen = sum(scene["chosen"] for scene in scenes)
        self.heading.say(heading.format(chosen=chosen, count=len(scenes)))
        self.table.clear()
        for year, grouped in groupby(scenes, lambda scene: scene["date"][:4]):
            of_year = list(grouped)
            rows = [_row(scene) for scene in of_year if scene["chosen"]]
            rows = rows or [table_row(tr("{year}: none chosen").format(year=year))]
            rows[-1].addChildren([_row(scene) for scene in of_year if not scene["chosen"]])
            self.table.addTopLevelItems(rows)
        self.table.fit()
        self.setVisible(bool(scenes))


def _row(scene: dict[str, Any]) -> QTreeWidgetItem:
    row = table_row(scene["date"], percent(scene["clear"]))
    row.setToolTip(0, tooltip(scene["name"]))
    font = row.font(0)
    font.setBold(scene["chosen"])
    row.setFont(0, font)
    return row
