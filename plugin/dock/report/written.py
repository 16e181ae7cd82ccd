"""What the last button wrote, with a button to open each file."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Callable

from qgis import utils
from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QHBoxLayout, QPushButton, QWidget

from ...wording import hectares, tr
from ..widgets import Note, Table, bullets, column, open_on_desktop, table_row


class Written(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.heading = Note(self)
        self.table = Table([tr("Clearing"), tr("Hectares")])
        self.table.setRootIsDecorated(False)
        self.notices = Note(self)
        self.buttons: dict[str, QPushButton] = {}
        self._row = QHBoxLayout()
        column(self, self.heading, self._row, self.table, self.notices)
        self.hide()

    def show_files(
        self,
        heading: str,
        files: dict[str, Path],
        notices: Sequence[str],
        areas: Sequence[tuple[str, float]] = (),
        layout: str | None = None,
    ) -> None:
        """`files` are by the label of their button."""
        self.heading.say(heading)
        self.notices.say(bullets(notices))
        self.table.clear()
        self.table.addTopLevelItems([table_row(name, hectares(area)) for name, area in areas])
        self.table.fit()
        self.table.setVisible(bool(areas))
        while self.buttons:
            self.buttons.popitem()[1].setParent(None)
        for label, path in files.items():
            self._add_button(label, partial(self._open, path))
        if layout:
            self._add_button(tr("Edit layout"), partial(self._edit, layout))
        self.show()

    def _add_button(self, label: str, action: Callable[[], None]) -> None:
        button = self.buttons[label] = QPushButton(label)
        button.clicked.connect(lambda: action())
        self._row.addWidget(button)

    def _open(self, path: Path) -> None:
        if not open_on_desktop(path):
            self.notices.say(tr("No program would open {path}").format(path=path), problem=True)

    def _edit(self, name: str) -> None:
        if (layout := QgsProject.instance().layoutManager().layoutByName(name)) is None:
            self.notices.say(tr("It has been renamed or removed. See Project > Layouts."), True)
        else:
            utils.iface.openLayoutDesigner(layout)
