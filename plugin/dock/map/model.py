"""The model to map with: the choice of it and of its classes, its card, and its feature maps."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingException, QgsReferencedPointXY
from qgis.gui import QgsCheckableComboBox, QgsMapCanvas
from qgis.PyQt.QtCore import QSignalBlocker, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QPushButton, QWidget

from ....backend.contract.card import Card
from ....backend.contract.jobs import AUTO
from ....backend.contract.results.inspection import ModelClasses
from ...layers.training import score_lines, trained_models
from ...paths import default_parent, fresh_path
from ...processing.base import Parameters
from ...wording import language, tr
from ..image_list import ImageList, image_parameters
from ..widgets import Form, browse_button, bullets, narrow, row, tooltip


class ModelBox(QWidget):
    """Lists Auto, the bundled models, those that the user has trained, and any browsed for."""

    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = narrow(_ModelList())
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
        """List a model, unless it is listed already, and give its index."""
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


class ClassChoice(QWidget):
    """Which classes of a Deepness model are vegetation. It shows for no other model."""

    changed = pyqtSignal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._names: tuple[str, ...] = ()
        self.box = narrow(QgsCheckableComboBox())
        self.box.setDefaultText(tr("Choose classes"))
        self.box.checkedItemsChanged.connect(self.changed)
        Form(self).add(tr("Vegetation is"), self.box)
        self.hide()

    def offer(self, classes: ModelClasses | None) -> None:
        """List a model's classes. The user's ticks stay for as long as the names do."""
        names = classes.names if classes else ()
        with QSignalBlocker(self):
            if names != self._names:
                self._names = names
                self.box.clear()
                for number, name in enumerate(names):
                    self.box.addItem(name or tr("Class {number}").format(number=number))
                    self.box.setItemCheckState(number, Qt.CheckState.Unchecked)
            if classes and not self.chosen():
                for number in classes.chosen:
                    self.box.setItemCheckState(number, Qt.CheckState.Checked)
        self.setVisible(bool(names))

    def chosen(self) -> str | None:
        """The numbers of the ticked classes, with commas between."""
        states = map(self.box.itemCheckState, range(self.box.count()))
        ticked = [str(n) for n, state in enumerate(states) if state == Qt.CheckState.Checked]
        return ",".join(ticked) or None

    def parameters(self) -> Parameters:
        return {"CLASSES": self.chosen()} if self.chosen() else {}


def describe_card(card: Card) -> str:
    """The card as plain text, in the user's language."""
    card = card.translated(language())
    bands = ", ".join(band for band in card.bands if band not in card.optional_bands)
    if card.optional_bands:
        optional = ", ".join(card.optional_bands)
        bands = tr("{bands}; if present, {optional}").format(bands=bands, optional=optional)
    facts = {
        tr("Bands"): bands,
        tr("Pixel size"): tr("{0:g} to {1:g} m").format(*card.resolution),
        tr("Untested"): card.untested,
        tr("Licence"): card.licence,
    }
    lists = {
        tr("Trained on"): bullets(card.training_data),
        tr("Scores"): bullets(score_lines(card.scores)),
    }
    lines = [f"{label}: {fact}" for label, fact in facts.items() if fact]
    lines += [f"{label}\n{listed}" for label, listed in lists.items() if listed]
    return "\n\n".join([f"{card.name}: {card.description}", *lines])


def features_button() -> QPushButton:
    button = QPushButton(tr("Show feature maps"))
    button.setToolTip(tr("What the model sees at the centre of the view"))
    return button


def feature_parameters(
    canvas: QgsMapCanvas, images: ImageList, model: str, resolution: float | None
) -> Parameters:
    """For coppice:features, on the image that shows at the centre of the map's view."""
    shown = images.on_top(canvas, images.rows())
    rows = [shown] if shown else [row for row in images.ticked() if row.product][:1]
    if not rows:
        raise QgsProcessingException(tr("Move the map so that an image is in view."))
    folder = default_parent() / tr("Feature maps")
    return {
        **image_parameters(rows),
        "MODEL": model,
        "CENTRE": QgsReferencedPointXY(canvas.center(), canvas.mapSettings().destinationCrs()),
        "RESOLUTION": resolution,
        "OUTPUT": str(fresh_path(folder, tr("Feature maps"), ".tif")),
    }


class _ModelList(QComboBox):
    opening = pyqtSignal()

    def showPopup(self) -> None:
        self.opening.emit()
        super().showPopup()
