"""The model that the last run made: why it was kept, how it scores, and what to do with it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.PyQt.QtWidgets import QPushButton, QVBoxLayout, QWidget

from ...layers.training import score_lines
from ...processing.base import Parameters
from ...wording import percent, tr
from ..feature_maps import features_button
from ..widgets import Note, bullets, column, folded, heading, open_on_desktop, row, tooltip


class Outcome(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.path = Path()
        self.heading, self.verdict, self.details = heading(self), Note(self), Note(self)
        self.map_button = QPushButton(tr("Map with it"))
        self.features_button = features_button()
        open_button = QPushButton(tr("Open folder"))
        open_button.setToolTip(tr("The model is one file, which you can send to a colleague."))
        open_button.clicked.connect(self._open_folder)
        details = QVBoxLayout()
        details.addWidget(self.details)
        details.addWidget(self.features_button)
        buttons = row(self.map_button, open_button)
        column(self, self.heading, self.verdict, buttons, folded(tr("Scores"), details))
        self.hide()

    def show_model(self, outputs: Parameters, notices: Sequence[str]) -> None:
        self.path = Path(outputs["OUTPUT"])
        stopped, ready = tr("{name} was stopped early, and saved"), tr("{name} is ready")
        self.heading.say((stopped if outputs["STOPPED"] else ready).format(name=self.path.stem))
        self.heading.setToolTip(tooltip(str(self.path)))
        card, reason = json.loads(outputs["CARD"]), outputs["REASON"]
        match = _match(card)
        others = bullets(notice for notice in notices if notice != reason)
        self.verdict.say(f"{match or reason}\n{others}".strip())
        self.details.say(f"{reason}\n{bullets(score_lines(card))}".strip())
        self.show()

    def _open_folder(self) -> None:
        open_on_desktop(self.path.parent)


def _match(card: dict[str, Any]) -> str:
    """The IoU on held-out places, in plain words. A model that was only prompted has none."""
    for name, score in card["scores"].items():
        if name.startswith("held-out places") and name.endswith("IoU"):
            text = tr("Its match with your labels is {share}, in places that it had not seen.")
            return text.format(share=percent(round(score, 2)))
    return ""
