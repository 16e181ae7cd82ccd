"""The Train tab's inputs, read as the parameters of coppice:train and coppice:suggest."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingException, QgsReferencedRectangle
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout, QLineEdit, QPushButton, QVBoxLayout, QWidget

from ....backend.jobs import TrainJob
from ...processing.base import Parameters
from ...processing.imagery import UNLABELLED
from ...wording import tr
from ..fields import Fields
from ..image_list import ImageList, as_parameters
from ..layouts import column, folded, heading, row
from ..output import default_parent, fresh_path
from ..product_button import ProductButton
from ..text import Note, tooltip
from .label_bar import LabelBar
from .label_box import LabelBox
from .suggestions import Suggestions

_NOT_IN_FILE_NAMES = re.compile(r'[\\/:*?"<>|]|^\.')


class TrainForm(QWidget):
    changed = pyqtSignal()  # something that the backend should be asked about

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        registry = QgsApplication.processingRegistry()
        self.fields = Fields(registry.createAlgorithmById("coppice:train"))
        self.images, self.others = ImageList(), ImageList()
        self.advice = Note(self)
        self.labels = LabelBox(self.images)
        self.bar = LabelBar(canvas, self.images, self.labels)
        self.suggest_button = QPushButton(tr("Suggest where to label"))
        self.suggestions = Suggestions(canvas, self)
        self.others_box = folded("", self._other_dates())
        self.others_box.setCollapsed(False)
        column(
            self,
            row(heading(tr("1. Tick the images to label")), ProductButton(self.images)),
            self.images,
            self.advice,
            self.others_box,
            row(heading(tr("2. Show it your forest")), self.bar.new_button),
            self.labels,
            self.bar,
            self.suggest_button,
            self.suggestions,
            heading(tr("3. Train")),
            self._method_and_name(),
            folded(tr("Advanced"), self._advanced()),
        )
        for images in (self.images, self.others):
            images.changed.connect(self._keep_apart)
            images.changed.connect(self.changed)
        self.fields.numbers["RESOLUTION"].valueChanged.connect(self.changed)
        self.fields.files["WEIGHTS"].fileChanged.connect(self._set_weights)
        self._keep_apart()

    def parameters(self) -> Parameters:
        if not self.images.ticked():
            raise QgsProcessingException(tr("Tick the image that your labels describe."))
        return {
            **as_parameters(self.images.ticked()),
            **as_parameters(self.others.ticked(), UNLABELLED),
            **self.labels.parameters(),
            **self.fields.parameters(),
            "METHOD": self.method.currentData(),
            "OUTPUT": str(self._model_path()),
        }

    def suggest_parameters(self) -> Parameters:
        crs, settings = self._canvas.mapSettings().destinationCrs(), self.fields.parameters()
        return {
            **as_parameters(self.images.tick_shown(self._canvas)),
            "EXTENT": QgsReferencedRectangle(self._canvas.extent(), crs),
            "RESOLUTION": settings.get("RESOLUTION"),
            "SEED": settings["SEED"],
            "LOAD": False,
            "OUTPUT": str(fresh_path(default_parent(), tr("Where to label"), ".gpkg")),
        }

    def show_default_name(self) -> None:
        path = _default_model()
        self.name.setPlaceholderText(path.stem)
        self.name.setToolTip(tooltip(tr("Saved in {folder}").format(folder=path.parent)))

    def _model_path(self) -> Path:
        name = self.name.text().strip().removesuffix(".onnx")
        if _NOT_IN_FILE_NAMES.search(name):
            raise QgsProcessingException(
                tr("A model's name cannot start with a dot, or hold any of \\ / : * ? \" < > |")
            )
        return _default_model().with_name(f"{name}.onnx") if name else _default_model()

    def _other_dates(self) -> QVBoxLayout:
        layout = QVBoxLayout()
        layout.addWidget(self.others)
        tip = Note(self, tr("Thorough learns to map these too."))
        layout.addLayout(row(tip, ProductButton(self.others)))
        return layout

    def _method_and_name(self) -> QFormLayout:
        self.method = QComboBox()
        self.method.addItem(tr("Quick: a first look, in seconds"), "quick")
        self.method.addItem(tr("Thorough: the best map"), "thorough")
        self.name = QLineEdit()
        form = QFormLayout()
        form.addRow(tr("Method"), self.method)
        self.fields.add_number(form, "MINUTES", 5)
        form.addRow(tr("Model's name"), self.name)
        self.method.currentIndexChanged.connect(self._show_minutes)
        self.method.setCurrentIndex(self.method.findData(TrainJob.method))
        self._show_minutes()
        return form

    def _advanced(self) -> QFormLayout:
        form = QFormLayout()
        self.fields.add_number(form, "RESOLUTION", 0.1, unset=tr("From the image"))
        self.fields.add_choice(form, "TEACHER")
        self.fields.add_choice(form, "STUDENT")
        self.fields.add_number(form, "TAU", 0.05)
        self.fields.add_number(form, "PSEUDO_WEIGHT", 0.1)
        self.fields.add_switch(form, "CARRY_OVER")
        self.fields.add_switch(form, "PRETRAIN")
        self.fields.add_file(form, "START_FROM")
        self.fields.add_file(form, "WEIGHTS")
        self.fields.add_number(form, "SEED", 1)
        self.fields.add_choice(form, "DEVICE")
        return form

    def _show_minutes(self) -> None:
        self.fields.numbers["MINUTES"].setEnabled(self.method.currentData() == "thorough")

    def _set_weights(self, folder: str) -> None:
        self.bar.weights = folder or None

    def _keep_apart(self) -> None:
        """An image is labelled or it is not, so the latest tick wins."""
        lists = [self.images, self.others]
        ticked, other = reversed(lists) if self.sender() is self.others else lists
        keys = {image.key for image in ticked.ticked()}
        for image in other.ticked():
            if image.key in keys:
                image.tick(False)
        title = tr("Other dates, with no labels ({count} ticked)")
        self.others_box.setTitle(title.format(count=len(self.others.ticked())))


def _default_model() -> Path:
    """The same until that model exists, so that an interrupted run resumes."""
    return fresh_path(default_parent() / tr("Models"), tr("My forest"), ".onnx")
