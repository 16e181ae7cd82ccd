"""The model that the last run made: why it was kept, how it scores, and what to do with it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QHBoxLayout, QPushButton, QWidget

from ...processing.base import Parameters
from ...results.models import score_lines
from ...wording import tr
from ..layouts import column, row
from ..text import Note, tooltip


class Outcome(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.path = Path()
        self.heading, self.details = Note(self), Note(self)
        font = self.heading.font()
        font.setBold(True)
        self.heading.setFont(font)
        self.map_button = QPushButton(tr("Map with it"))
        self.features_button = QPushButton(tr("Show feature maps"))
        self.features_button.setToolTip(tr("What the model sees at the centre of the view"))
        open_button = QPushButton(tr("Open folder"))
        open_button.setToolTip(tr("The model is one file, which you can send to a colleague."))
        open_button.clicked.connect(self._open_folder)
        buttons = QHBoxLayout()
        buttons.addWidget(self.map_button)
        buttons.addWidget(self.features_button)
        column(self, row(self.heading, open_button), self.details, buttons)
        self.hide()

    def show_model(self, outputs: Parameters, notices: Sequence[str]) -> None:
        self.path = Path(outputs["OUTPUT"])
        heading = (
            tr("{name} was stopped early, and saved")
            if outputs["STOPPED"]
            else tr("{name} is ready")
        )
        self.heading.say(heading.format(name=self.path.stem))
        self.heading.setToolTip(tooltip(str(self.path)))
        facts = [*score_lines(json.loads(outputs["CARD"])), *dict.fromkeys(notices)]
        listed = [f"• {fact}" for fact in facts if fact != outputs["REASON"]]
        self.details.say("\n".join([outputs["REASON"], *listed]))
        self.show()

    def _open_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.path.parent)))
