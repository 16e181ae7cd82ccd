"""The hectares of the last run, with the scenes chosen and what the backend assumed."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from qgis.PyQt.QtCore import QLocale, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent
from qgis.PyQt.QtWidgets import QPushButton, QTreeWidgetItem, QWidget

from ....backend.contract.kinds import CHANGES, KINDS
from ....backend.contract.results.summary import Layer, SceneChoice, Summary, Year
from ....backend.contract.year_chart import PlotArea, YearPlot
from ...layers.names import by_kind, is_long, kind_name, period
from ...wording import hectares, percent, tr
from ..widgets import (
    Note,
    NumberTable,
    bullets,
    column,
    in_colour,
    open_on_desktop,
    row,
    table_row,
    tooltip,
)

_CHART_LINES = 10


class MapTotals(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.folder = Path()
        self.heading = Note(self)
        self.notices = Note(self)
        open_button = QPushButton(tr("Open folder"))
        open_button.clicked.connect(self._open_folder)
        self.table = NumberTable([tr("Layer"), tr("Hectares"), tr("Not assessed")])
        self.chart = YearChart(self)
        self.scenes = SceneTable(self)
        heading = row(self.heading, open_button)
        column(self, heading, self.chart, self.table, self.scenes, self.notices)

    def show_summary(self, folder: Path, summary: Summary, notices: Sequence[str]) -> None:
        self.folder = folder
        heading = tr("{hectares} ha mapped with the {model} model").format(
            hectares=hectares(summary.area_hectares), model=summary.model.name
        )
        self.heading.say(heading)
        self.heading.setToolTip(tooltip(str(folder)))
        self.notices.say(bullets(notices))
        self.chart.show_years(summary.series.years if summary.series else ())
        self.scenes.show_choice(summary.choice or ())
        self._fill_table(summary)
        self.show()

    def _fill_table(self, summary: Summary) -> None:
        """A row for each kind, over its layers. In a long series it is folded, and has a total."""
        self.table.clear()
        is_folded = is_long(summary)
        for kind, layers in by_kind(summary.layers).items():
            parent = _total_row(kind, layers) if is_folded else table_row(kind_name(kind))
            parent.addChildren([_layer_row(layer) for layer in layers])
            self.table.addTopLevelItem(in_colour(parent, kind))
            parent.setFirstColumnSpanned(not is_folded)
            parent.setExpanded(not is_folded)
        self.table.fit()

    def _open_folder(self) -> None:
        open_on_desktop(self.folder)


class YearChart(QWidget):
    """Paints the result's chart in QGIS's theme. The swatches in the table are its legend."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.years: Sequence[Year] = ()
        self.setFixedHeight(_CHART_LINES * self.fontMetrics().height())
        self.setAccessibleName(tr("Hectares by year"))

    def show_years(self, years: Sequence[Year]) -> None:
        self.years = years
        description = "\n".join(_describe_year(year) for year in years)
        self.setToolTip(tooltip(description))
        self.setAccessibleDescription(description)
        self.setVisible(bool(years))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.years:
            return
        plot = YearPlot(self.years)
        metrics = self.fontMetrics()
        line = metrics.height()
        labels_width = max(metrics.horizontalAdvance(_tick_label(tick)) for tick in plot.ticks)
        frame = PlotArea(
            left=labels_width + line / 3,
            top=1.7 * line,
            right=self.width() - 1,
            bottom=self.height() - 1.3 * line,
        )
        painter = QPainter(self)
        background = QRectF(QPointF(frame.left, frame.top), QPointF(frame.right, frame.bottom))
        painter.fillRect(background, self.palette().base())
        for tick, y in plot.gridlines(frame):
            painter.setPen(self.palette().mid().color())
            painter.drawLine(QPointF(frame.left, y), QPointF(frame.right, y))
            painter.setPen(self.palette().windowText().color())
            beside = QRectF(0, y - line / 2, labels_width, line)
            painter.drawText(beside, Qt.AlignmentFlag.AlignRight, _tick_label(tick))
        painter.drawText(0, metrics.ascent(), tr("Hectares by the year first seen"))
        self._paint_bars(painter, plot, frame)
        painter.end()

    def _paint_bars(self, painter: QPainter, plot: YearPlot, frame: PlotArea) -> None:
        metrics = self.fontMetrics()
        widest = max(metrics.horizontalAdvance(f"{year.year} ") for year in self.years)
        most_labels = max((frame.right - frame.left) / widest, 1)
        for group in plot.groups(frame, most_labels):
            for bar in group.bars:
                if bar.height:
                    # At least a pixel each way, so that a little does not look like none.
                    width, height = max(bar.width, 1), max(bar.height, 1)
                    box = QRectF(bar.left, frame.bottom - height, width, height)
                    painter.fillRect(box, QColor(KINDS[bar.kind].colour))
            start = group.centre - metrics.horizontalAdvance(group.label) / 2
            start = max(0, min(start, self.width() - widest))
            painter.drawText(QPointF(start, self.height() - metrics.descent()), group.label)


class SceneTable(QWidget):
    """Which scene was chosen for each year, and how clear the others were."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.heading = Note(self)
        self.table = NumberTable([tr("Scene"), tr("Area clear")])
        column(self, self.heading, self.table)

    def show_choice(self, scenes: Sequence[SceneChoice]) -> None:
        heading = tr("{chosen} of {count} scenes chosen. Open a row for that year's others.")
        chosen = sum(scene.chosen for scene in scenes)
        self.heading.say(heading.format(chosen=chosen, count=len(scenes)))
        self.table.clear()
        for year, grouped in groupby(scenes, lambda scene: (scene.date or "")[:4]):
            of_year = list(grouped)
            rows = [_scene_row(scene) for scene in of_year if scene.chosen]
            rows = rows or [table_row(tr("{year}: none chosen").format(year=year))]
            rows[-1].addChildren([_scene_row(scene) for scene in of_year if not scene.chosen])
            self.table.addTopLevelItems(rows)
        self.table.fit()
        self.setVisible(bool(scenes))


def _total_row(kind: str, layers: Sequence[Layer]) -> QTreeWidgetItem:
    """Change adds up over the periods. Cover does not, so its latest is shown."""
    if not KINDS[kind].is_change:
        return _layer_row(layers[-1], tr("{kind}, latest").format(kind=kind_name(kind)))
    total = table_row(kind_name(kind), hectares(sum(layer.hectares for layer in layers)))
    total.setToolTip(1, tr("The sum of all the periods. Open the row for each."))
    return total


def _layer_row(layer: Layer, name: str = "") -> QTreeWidgetItem:
    areas = [hectares(layer.hectares), hectares(layer.not_assessed_hectares)]
    item = table_row(name or period(layer), *areas)
    item.setToolTip(1, tr("Patches: {count}").format(count=layer.patches))
    obscured = tr("{hectares} ha of this is cloud, shadow or snow")
    item.setToolTip(2, obscured.format(hectares=hectares(layer.obscured_hectares)))
    return item


def _scene_row(scene: SceneChoice) -> QTreeWidgetItem:
    row = table_row(scene.date or "", percent(scene.clear))
    row.setToolTip(0, tooltip(scene.name))
    font = row.font(0)
    font.setBold(scene.chosen)
    row.setFont(0, font)
    return row


def _describe_year(year: Year) -> str:
    area = tr("{layer}: {hectares} ha")
    areas = [
        area.format(layer=kind_name(kind), hectares=hectares(year.hectares(kind)))
        for kind in CHANGES
    ]
    return f"{year.year}. {'; '.join(areas)}"


def _tick_label(tick: float) -> str:
    return str(QLocale().toString(tick, "g", 8))
