"""The hectares of the last run, with its account, the scenes and what the backend assumed."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from qgis.PyQt.QtCore import QLocale, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent
from qgis.PyQt.QtWidgets import QPushButton, QTreeWidgetItem, QWidget

from ....backend.contract.kinds import CHANGES, CLEARING, KINDS
from ....backend.contract.results.account import statements
from ....backend.contract.results.scenes import Scenes, latest_well_assessed
from ....backend.contract.results.summary import Layer, MappedImage, Summary, Year
from ....backend.contract.year_chart import PlotArea, YearPlot
from ...layers.names import by_kind, is_long, kind_name, layer_name, period, why_not_assessed
from ...wording import hectares, language, percent, tr
from ..account import AccountPanel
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
        self.account = AccountPanel()
        self.unassessed = Note(self)
        heading = row(self.heading, open_button)
        parts = self.account, self.chart, self.table, self.unassessed, self.scenes, self.notices
        column(self, heading, *parts)

    def show_summary(self, folder: Path, summary: Summary, notices: Sequence[str]) -> None:
        self.folder = folder
        heading = tr("{hectares} ha mapped with the {model} model").format(
            hectares=hectares(summary.area_hectares), model=summary.model.name
        )
        self.heading.say(heading)
        self.heading.setToolTip(tooltip(str(folder)))
        self.notices.say(bullets(notices))
        self.chart.show_years(summary.series.years if summary.series else ())
        self.account.show_account(statements(summary))
        self.unassessed.say(_describe_unassessed(summary))
        self.scenes.show_scenes(summary.images if Scenes(summary).is_by_period else ())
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
    """Each year's scenes, and how much of the area was clear in each."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.heading = Note(self)
        self.table = NumberTable([tr("Scenes"), tr("Area clear")])
        column(self, self.heading, self.table)

    def show_scenes(self, scenes: Sequence[MappedImage]) -> None:
        heading = tr("{used} of {count} scenes have clear ground. Each counts where it is clear.")
        used = sum(bool(scene.clear) for scene in scenes)
        self.heading.say(heading.format(used=used, count=len(scenes)))
        self.table.clear()
        for year, grouped in groupby(scenes, lambda scene: (scene.date or "")[:4]):
            of_year = list(grouped)
            mean = sum(scene.clear or 0 for scene in of_year) / len(of_year)
            parent = table_row(f"{year} ({len(of_year)})", percent(mean))
            parent.addChildren([_scene_row(scene) for scene in of_year])
            self.table.addTopLevelItem(parent)
        self.table.fit()
        self.setVisible(bool(scenes))


def _describe_unassessed(summary: Summary) -> str:
    """Why, for the period that lacks the most. The table's tips have every layer's."""
    layers = summary.of_kind(CLEARING) or summary.layers
    worst = max(layers, key=lambda layer: layer.not_assessed_hectares)
    if not worst.not_assessed_hectares:
        return ""
    arguments = {"period": period(worst), "reasons": why_not_assessed(worst)}
    return language().say("report_why_not_assessed", arguments)


def _total_row(kind: str, layers: Sequence[Layer]) -> QTreeWidgetItem:
    """Change adds up over the periods. Cover does not, so a late date is shown."""
    if not KINDS[kind].is_change:
        latest = latest_well_assessed(layers)
        return _layer_row(latest, layer_name(latest))
    total = table_row(kind_name(kind), hectares(sum(layer.hectares for layer in layers)))
    total.setToolTip(1, tr("The sum of all the periods. Open the row for each."))
    return total


def _layer_row(layer: Layer, name: str = "") -> QTreeWidgetItem:
    areas = [hectares(layer.hectares), hectares(layer.not_assessed_hectares)]
    item = table_row(name or period(layer), *areas)
    item.setToolTip(1, tr("Patches: {count}").format(count=layer.patches))
    item.setToolTip(2, tooltip(why_not_assessed(layer)))
    return item


def _scene_row(scene: MappedImage) -> QTreeWidgetItem:
    name = scene.date or ""
    if scene.out_of_leaf and scene.clear:
        name = tr("{date}, out of leaf").format(date=name)
    row = table_row(name, percent(scene.clear or 0))
    row.setToolTip(0, tooltip(scene.name))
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
