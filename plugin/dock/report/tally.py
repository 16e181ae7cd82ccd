"""The hectares that count, kept up to date with the result, its review and the forest's rules."""

from __future__ import annotations

import json
from typing import Any

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QTreeWidgetItem, QWidget

from ...layers.names import kind_names, tally_parts
from ...processing.base import Parameters
from ...wording import hectares, tr
from ..runner import Runner
from ..widgets import Note, Table, column, in_colour, table_row


class Tally(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.table = Table([tr("What counts, in all periods"), tr("Hectares")])
        self.note = Note(self)
        self.runner = Runner()  # its own, so that the buttons needn't wait for it
        column(self, self.table, self.note, self.runner)
        self._next: Parameters | None = None
        self._is_stale = False
        self.runner.busy_changed.connect(self._carry_on, Qt.ConnectionType.QueuedConnection)
        self.clear()

    def ask(self, parameters: Parameters) -> None:
        """A question in hand is cancelled, and this one follows it."""
        self._drop()
        self._next = parameters
        self._carry_on()

    def clear(self, note: str = "") -> None:
        self._drop()
        self.table.hide()
        self.note.say(note)
        self.runner.status.say("")

    def _drop(self) -> None:
        self._next, self._is_stale = None, True
        self.table.setEnabled(False)
        self.runner.cancel()

    def _carry_on(self) -> None:
        if self.runner.task is not None:
            return
        if self._next is not None:
            parameters, self._next, self._is_stale = self._next, None, False
            self.runner.start("coppice:totals", parameters, self._show)
        elif self._is_stale:
            self.runner.status.say("")
        elif not self.table.isEnabled():  # it failed, and says why
            self.table.hide()

    def _show(self, outputs: Parameters) -> None:
        if self._is_stale:
            return
        layers = json.loads(outputs["TOTALS"])
        self.table.clear()
        for kind in kind_names():
            if entries := [entry for entry in layers if entry["kind"] == kind]:
                self.table.addTopLevelItem(item := _kind_row(kind, entries))
                item.setExpanded(True)
        self.table.fit()
        self.table.setEnabled(True)
        self.table.setVisible(bool(layers))
        unchecked = sum(entry["unchecked"] for entry in layers if entry["kind"] == "clearing")
        note = tr("{hectares} ha of the mapped clearing are not reviewed.") if unchecked else ""
        note = note if layers else tr("This result has one date, so it has vegetation only.")
        self.note.say(note.format(hectares=hectares(unchecked)))


def _kind_row(kind: str, entries: list[dict[str, Any]]) -> QTreeWidgetItem:
    item = table_row(kind_names()[kind], hectares(sum(entry["hectares"] for entry in entries)))
    if len(parts := tally_parts(*entries)) > 1:
        item.addChildren([table_row(name, hectares(area)) for name, area in parts])
    return in_colour(item, kind)
