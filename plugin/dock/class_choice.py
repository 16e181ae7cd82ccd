"""Which classes of a Deepness model are vegetation. It shows for no other model."""

from __future__ import annotations

from typing import Any

from qgis.gui import QgsCheckableComboBox
from qgis.PyQt.QtCore import QSignalBlocker, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ..processing.base import Parameters
from ..wording import tr
from .widgets import Form, narrow


class ClassChoice(QWidget):
    changed = pyqtSignal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._names: list[str] = []
        self.box = narrow(QgsCheckableComboBox())
        self.box.setDefaultText(tr("Choose classes"))
        self.box.checkedItemsChanged.connect(self.changed)
        Form(self).add(tr("Vegetation is"), self.box)
        self.hide()

    def offer(self, classes: dict[str, Any] | None) -> None:
        """As an inspection gives them. The user's ticks stay while the names do."""
        names, chosen = (classes["names"], classes["chosen"]) if classes else ([], [])
        with QSignalBlocker(self):
            if names != self._names:
                self._names = names
                self.box.clear()
                for number, name in enumerate(names):
                    self.box.addItem(name or tr("Class {number}").format(number=number))
                    self.box.setItemCheckState(number, Qt.CheckState.Unchecked)
            for number in () if self.chosen() else chosen:
                self.box.setItemCheckState(number, Qt.CheckState.Checked)
        self.setVisible(bool(names))

    def chosen(self) -> str | None:
        states = map(self.box.itemCheckState, range(self.box.count()))
        ticked = [str(n) for n, state in enumerate(states) if state == Qt.CheckState.Checked]
        return ",".join(ticked) or None

    def parameters(self) -> Parameters:
        return {"CLASSES": self.chosen()} if self.chosen() else {}
