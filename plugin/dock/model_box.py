"""The choice of model, and the card of the one that would run."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QWidget

from ...backend.contract.jobs import AUTO
from ..layers.training import score_lines, trained_models
from ..wording import stored, tr
from .class_choice import ClassChoice
from .widgets import browse_button, bullets, narrow, row, tooltip


class ModelList(QComboBox):
    opening = pyqtSignal()

    def showPopup(self) -> None:
        self.opening.emit()
        super().showPopup()


class ModelBox(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = narrow(ModelList())
        self.choice.addItem(tr("Auto"), AUTO)
        self._offer_trained()
        self.choice.opening.connect(self._offer_trained)  # the toolbox trains models too
        self.classes = ClassChoice(self)  # the form gives it a row of its own
        self.classes.changed.connect(self.changed)
        self.choice.currentIndexChanged.connect(self._on_new_model)
        self.setLayout(row(self.choice, browse_button(tr("Use a model file"), self._browse)))

    def model(self) -> str:
        return self.choice.currentData()

    def offer(self, name: str, model: str) -> int:
        if self.choice.findData(model) < 0:
            self.choice.addItem(name, model)
        return self.choice.findData(model)

    def select(self, path: str) -> None:
        self.choice.setCurrentIndex(self._offer_file(path))
        self._on_new_model()  # it may be a new model in the old one's file

    def _on_new_model(self) -> None:
        self.classes.offer(None)
        self.changed.emit()

    def _offer_file(self, path: str) -> int:
        index = self.offer(Path(path).stem, path)
        self.choice.setItemData(index, tooltip(path), Qt.ItemDataRole.ToolTipRole)
        return index

    def _offer_trained(self) -> None:
        for path in trained_models():
            self._offer_file(path)

    def _browse(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, tr("Model file"), "", tr("Models (*.onnx)"))
        if path:
            self.select(path)


def describe(card: dict[str, Any]) -> str:
    bands = ", ".join(band for band in card["bands"] if band not in card["optional_bands"])
    if card["optional_bands"]:
        optional = ", ".join(card["optional_bands"])
        bands = tr("{bands}; if present, {optional}").format(bands=bands, optional=optional)
    facts = {
        tr("Bands"): bands,
        tr("Pixel size"): tr("{0:g} to {1:g} m").format(*card["resolution"]),
        tr("Untested"): stored(card["untested"]),
        tr("Licence"): stored(card["licence"]),
    }
    lists = {
        tr("Trained on"): bullets(map(stored, card["training_data"])),
        tr("Scores"): bullets(score_lines(card)),
    }
    lines = [f"{label}: {fact}" for label, fact in facts.items() if fact]
    lines += [f"{label}\n{listed}" for label, listed in lists.items() if listed]
    return "\n\n".join([f"{card['name']}: {stored(card['description'])}", *lines])
