"""What the Train tab's two forms share: labelled images, their labels, and the model's name."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingException
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QLineEdit, QWidget

from ...processing.base import Parameters
from ...wording import tr
from ..fields import Fields
from ..image_list import ImageList
from ..image_row import Row
from ..output import fresh_model
from ..widgets import Form, Note, tooltip
from .label_bar import LabelBar
from .label_box import LabelBox

_NOT_IN_FILE_NAMES = re.compile(r'[\\/:*?"<>|]|^\.')


class TrainForm(QWidget):
    changed = pyqtSignal()  # something that the backend should be asked about
    algorithm: str
    purpose: str

    def __init__(self, canvas: QgsMapCanvas, default_name: str) -> None:
        super().__init__()
        self._default_name = default_name
        registry = QgsApplication.processingRegistry()
        self.fields = Fields(registry.createAlgorithmById(self.algorithm))
        self.images, self.others = ImageList(), ImageList()  # labels are drawn on the first
        self.advice = Note(self)
        self.labels = LabelBox(self.images, self.purpose)
        self.bar = LabelBar(canvas, self.images, self.labels)
        self.name = QLineEdit()
        for images in (self.images, self.others):
            images.changed.connect(self.changed)

    def own_parameters(self) -> Parameters:
        """The images, and whatever else only this form has."""
        raise NotImplementedError

    def label_parameters(self) -> Parameters:
        return self.labels.parameters()

    def parameters(self) -> Parameters:
        return {
            **self.own_parameters(),
            **self.label_parameters(),
            **self.fields.parameters(),
            "OUTPUT": str(self._model_path()),
        }

    def ticked(self) -> list[Row]:
        return self.images.ticked() + self.others.ticked()

    def show_default_name(self) -> None:
        path = self._default_model()
        self.name.setPlaceholderText(path.stem)
        self.name.setToolTip(tooltip(tr("Saved in {folder}").format(folder=path.parent)))

    def add_minutes_and_name(self, form: Form) -> Form:
        self.fields.add_number(form, "MINUTES", 5)
        form.add(tr("Model's name"), self.name)
        return form

    def add_resolution(self, form: Form) -> None:
        self.fields.add_number(form, "RESOLUTION", 0.1, unset=tr("From the image"))
        self.fields.numbers["RESOLUTION"].valueChanged.connect(self.changed)

    def _model_path(self) -> Path:
        name, default = self.name.text().strip().removesuffix(".onnx"), self._default_model()
        if _NOT_IN_FILE_NAMES.search(name):
            raise QgsProcessingException(
                tr("A model's name cannot start with a dot, or hold any of \\ / : * ? \" < > |")
            )
        return default.with_name(f"{name}.onnx") if name else default

    def _default_model(self) -> Path:
        """The same until that model exists, so that an interrupted run resumes."""
        return fresh_model(self._default_name)
