"""The Report tab's two panels: the hectares that count, and the files that were last written."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Callable

from qgis import utils
from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QHBoxLayout, QPushButton, QTreeWidgetItem, QWidget

from ....backend.contract.codec import decode
from ....backend.contract.kinds import CLEARING
from ....backend.contract.results.analysis import LayerTotals, Statements
from ...layers.names import area_breakdown, by_kind, kind_name
from ...processing.base import Parameters
from ...wording import hectares, tr
from ..account import AccountPanel
from ..runner import Runner
from ..widgets import Note, NumberTable, bullets, column, in_colour, open_on_desktop, table_row


class ReportTotalsPanel(QWidget):
    """The hectares that count, after the review and the user's definition of forest."""

    def __init__(self) -> None:
        super().__init__()
        self.table = NumberTable([tr("What counts, in all periods"), tr("Hectares")])
        self.note = Note(self)
        self.runner = Runner()  # its own, so that the tab's buttons needn't wait for it
        self.account = AccountPanel()
        column(self, self.table, self.note, self.account, self.runner)
        self._pending: Parameters | None = None  # to run once the runner is free
        self._is_cancelled = False  # whether the last run's answer is no longer wanted
        self.runner.busy_changed.connect(self._run_pending, Qt.ConnectionType.QueuedConnection)
        self.clear()

    def refresh(self, parameters: Parameters) -> None:
        """Cancels a run that is under way, and runs with these parameters once that has ended."""
        self._cancel()
        self._pending = parameters
        self._run_pending()

    def clear(self, note: str = "") -> None:
        self._cancel()
        self.table.hide()
        self.account.hide()
        self.note.say(note)
        self.runner.status.say("")

    def _cancel(self) -> None:
        self._pending = None
        self._is_cancelled = True
        self.table.setEnabled(False)
        self.account.setEnabled(False)
        self.runner.cancel()

    def _run_pending(self) -> None:
        if self.runner.task is not None:
            return
        if self._pending is not None:
            parameters, self._pending = self._pending, None
            self._is_cancelled = False
            self.runner.start("coppice:totals", parameters, self._show_totals)
        elif self._is_cancelled:
            self.runner.status.say("")
        elif not self.table.isEnabled():  # the run failed, and the runner says why
            self.table.hide()
            self.account.hide()

    def _show_totals(self, outputs: Parameters) -> None:
        if self._is_cancelled:
            return
        layers = [decode(LayerTotals, layer) for layer in json.loads(outputs["TOTALS"])]
        self.table.clear()
        for kind, of_kind in by_kind(layers).items():
            row = _kind_row(kind, of_kind)
            self.table.addTopLevelItem(row)
            row.setExpanded(True)
        self.table.fit()
        self.table.setEnabled(True)
        self.table.setVisible(bool(layers))
        self.note.say(_totals_note(layers))
        self.account.show_account(decode(Statements, json.loads(outputs["ACCOUNT"])))
        self.account.setEnabled(True)


class WrittenFilesPanel(QWidget):
    """What the last button wrote, with a button to open each file."""

    def __init__(self) -> None:
        super().__init__()
        self.heading = Note(self)
        self.table = NumberTable([tr("Clearing"), tr("Hectares")])
        self.table.setRootIsDecorated(False)
        self.notices = Note(self)
        self.buttons: dict[str, QPushButton] = {}
        self._button_row = QHBoxLayout()
        column(self, self.heading, self._button_row, self.table, self.notices)
        self.hide()

    def show_files(
        self,
        heading: str,
        files: dict[str, Path],
        notices: Sequence[str],
        areas: Sequence[tuple[str, float]] = (),
        layout: str | None = None,
    ) -> None:
        """`files` are keyed by their button's label. `layout` is the name of a print layout."""
        self.heading.say(heading)
        self.notices.say(bullets(notices))
        self.table.clear()
        self.table.addTopLevelItems([table_row(name, hectares(area)) for name, area in areas])
        self.table.fit()
        self.table.setVisible(bool(areas))
        while self.buttons:
            _, button = self.buttons.popitem()
            button.setParent(None)
        for label, path in files.items():
            self._add_button(label, partial(self._open, path))
        if layout:
            self._add_button(tr("Edit layout"), partial(self._edit_layout, layout))
        self.show()

    def _add_button(self, label: str, action: Callable[[], None]) -> None:
        button = QPushButton(label)
        button.clicked.connect(lambda: action())  # without the signal's argument
        self.buttons[label] = button
        self._button_row.addWidget(button)

    def _open(self, path: Path) -> None:
        if not open_on_desktop(path):
            self.notices.say(tr("No program would open {path}").format(path=path), problem=True)

    def _edit_layout(self, name: str) -> None:
        layout = QgsProject.instance().layoutManager().layoutByName(name)
        if layout is None:
            missing = tr("It has been renamed or removed. See Project > Layouts.")
            self.notices.say(missing, problem=True)
        else:
            utils.iface.openLayoutDesigner(layout)


def _kind_row(kind: str, layers: Sequence[LayerTotals]) -> QTreeWidgetItem:
    row = table_row(kind_name(kind), hectares(sum(layer.hectares for layer in layers)))
    parts = area_breakdown(*layers)
    if len(parts) > 1:  # one alone would only repeat the total
        row.addChildren([table_row(name, hectares(area)) for name, area in parts])
    return in_colour(row, kind)


def _totals_note(layers: Sequence[LayerTotals]) -> str:
    if not layers:
        return tr("This result has one date, so it has vegetation only.")
    unchecked = sum(layer.unchecked for layer in layers if layer.kind == CLEARING)
    if not unchecked:
        return ""
    note = tr("{hectares} ha of the mapped clearing are not reviewed.")
    return note.format(hectares=hectares(unchecked))
