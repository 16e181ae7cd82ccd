"""The hectares of the last run, with what the backend assumed or corrected."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.PyQt.QtWidgets import QPushButton, QTreeWidgetItem, QWidget

from ..layers.names import by_kind, is_long, kind_names, period
from ..wording import hectares, tr
from .scene_choice import SceneChoice
from .widgets import (
    Note,
    Table,
    bullets,
    column,
    in_colour,
    open_on_desktop,
    row,
    table_row,
    tooltip,
)
from .year_chart import YearChart


class Totals(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.folder = Path()
        self.heading = Note(self)
        self.notices = Note(self)
        open_button = QPushButton(tr("Open folder"))
        open_button.clicked.connect(self._open_folder)
        self.table = Table([tr("Layer"), tr("Hectares"), tr("Not assessed")])
        self.chart = YearChart(self)
        self.scenes = SceneChoice(self)
        heading = row(self.heading, open_button)
        column(self, heading, self.chart, self.table, self.scenes, self.notices)

    def show_summary(self, folder: Path, summary: dict[str, Any], notices: Sequence[str]) -> None:
        self.folder = folder
        heading = tr("{hectares} ha mapped with the {model} model").format(
            hectares=hectares(summary["area_hectares"]), model=summary["model"]["name"]
        )
        self.heading.say(heading)
        self.heading.setToolTip(tooltip(str(folder)))
        self.notices.say(bullets(notices))
        self.chart.show_years(summary["series"]["years"] if summary["series"] else [])
        self.scenes.show_choice(summary["choice"] or [])
        self.table.clear()
        folded = is_long(summary)
        for kind, entries in by_kind(summary).items():
            parent = _overall(kind, entries) if folded else table_row(kind_names()[kind])
            parent.addChildren([_row(entry) for entry in entries])
            self.table.addTopLevelItem(in_colour(parent, kind))
            parent.setFirstColumnSpanned(not folded)
            parent.setExpanded(not folded)
        self.table.fit()
        self.show()

    def _open_folder(self) -> None:
        open_on_desktop(self.folder)


def _overall(kind: str, entries: Sequence[dict[str, Any]]) -> QTreeWidgetItem:
    """Change adds up over the periods, and cover does not."""
    if kind == "vegetation":
        return _row(entries[-1], tr("{kind}, latest").format(kind=kind_names()[kind]))
    total = table_row(kind_names()[kind], hectares(sum(entry["hectares"] for entry in entries)))
    total.setToolTip(1, tr("The sum of all the periods. Open the row for each."))
    return total


def _row(entry: dict[str, Any], name: str = "") -> QTreeWidgetItem:
    areas = [hectares(entry["hectares"]), hectares(entry["not_assessed_hectares"])]
    item = table_row(name or period(entry), *areas)
    item.setToolTip(1, tr("Patches: {count}").format(count=entry["patches"]))
    obscured = tr("{hectares} ha of this is cloud, shadow or snow")
    item.setToolTip(2, obscured.format(hectares=hectares(entry["obscured_hectares"])))
    return item
