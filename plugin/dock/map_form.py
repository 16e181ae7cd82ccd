"""The Map tab's inputs, read as the parameters of coppice:map."""

from __future__ import annotations

from pathlib import Path
from uuid import uuid4

from qgis.core import QgsApplication, QgsProcessingException, QgsProcessingUtils, QgsSettings
from qgis.gui import QgsFileWidget, QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QPushButton,
    QWidget,
)

from ..processing.base import Parameters
from ..runtime.environment import PYTHON_SETTING
from ..wording import tr
from .area_box import AreaBox, in_view
from .balance import Balance, Target
from .feature_maps import features_button
from .fields import Fields
from .image_list import ImageList
from .image_row import as_parameters
from .model_box import ModelBox
from .output import default_parent, fresh_folder
from .product_button import ProductButton
from .sample import load_sample
from .widgets import Form, Note, column, folded, tooltip
from .years_box import YearsBox


class MapForm(QWidget):
    changed = pyqtSignal()  # something that bears on the model or the backend

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        algorithm = QgsApplication.processingRegistry().createAlgorithmById("coppice:map")
        self.fields = Fields(algorithm)
        self.images = ImageList()
        self.years = YearsBox()
        self.target = Target(algorithm)
        self.balance = Balance(self.target)
        self.advice = Note(self)
        self.area = AreaBox(canvas)
        self.model = ModelBox()
        self.reason = Note(self)
        self.card = Note(self)
        self.output = QgsFileWidget()
        self.output.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.output.lineEdit().setPlaceholderText(tr("Project folder, or Documents"))
        self.output.setToolTip(tr("Each run gets a new folder in this one."))

        main = Form()
        main.add(tr("Area"), self.area)
        main.add(tr("Model"), self.model)
        main.addRow(self.model.classes)
        main.addRow(self.reason)
        main.addRow(self.balance)
        self.fields.add_number(main, "MIN_AREA", 0.01, unset=tr("A few pixels"))
        main.add(tr("Save in"), self.output)
        card = Form()
        card.addRow(self.card)
        self.features_button = features_button()
        card.addRow(self.features_button)

        column(
            self,
            self.images,
            self._image_buttons(),
            self.years,
            self.advice,
            main,
            folded(tr("Model card"), card),
            folded(tr("Advanced"), self._advanced()),
        )

        self.images.changed.connect(self.changed)
        self.years.toggled.connect(self.changed)
        self.model.changed.connect(self.changed)
        self.fields.numbers["RESOLUTION"].valueChanged.connect(self.changed)
        self.fields.choices["CLOUDS"].currentIndexChanged.connect(self.changed)

    def load_sample(self) -> None:
        self.images.tick_only(load_sample(self._canvas))

    def parameters(self) -> Parameters:
        return {**self._settings(), **self.area.parameters(), **self._output_parameters()}

    def preview_parameters(self) -> Parameters:
        folder = Path(QgsProcessingUtils.tempFolder(), f"preview-{uuid4().hex}")
        return {**self._settings(), "EXTENT": in_view(self._canvas), "OUTPUT": str(folder)}

    def _settings(self) -> Parameters:
        rows = self.images.ticked()
        if not rows:
            raise QgsProcessingException(tr("Tick at least one image, or click Load sample."))
        return {
            **as_parameters(rows),
            "MODEL": self.model.model(),
            **self.model.classes.parameters(),
            **self.years.parameters(),
            **self.balance.parameters(),
            **self.fields.parameters(),
        }

    def _output_parameters(self) -> Parameters:
        chosen = self.output.filePath().strip()
        # An absolute choice stands alone; a bare name goes under the default.
        folder = default_parent() / Path(chosen).expanduser()
        if not self.overwrite.isChecked():
            return {"OUTPUT": str(fresh_folder(folder))}
        if not chosen:
            raise QgsProcessingException(tr("Under Save in, choose the folder to replace."))
        return {"OUTPUT": str(folder), "OVERWRITE": True}

    def _image_buttons(self) -> QHBoxLayout:
        self.sample_button = QPushButton(tr("Load sample"))
        self.sample_button.clicked.connect(self.load_sample)
        buttons = QHBoxLayout()
        buttons.addWidget(ProductButton(self.images))
        buttons.addWidget(self.sample_button)
        return buttons

    def _advanced(self) -> Form:
        form = Form()
        form.add(tr("Aim for"), self.target)
        self.fields.add_number(form, "RESOLUTION", 0.1, unset=tr("From the image"))
        self.fields.add_number(form, "GREEN_UP_YEARS", 1)
        self.fields.add_choice(form, "CLOUDS")
        self.fields.add_choice(form, "DEVICE")
        self.fields.add_number(form, "THREADS", 1, unset=tr("One a core"))
        self.python = QgsFileWidget()
        self.python.lineEdit().setPlaceholderText(tr("Coppice's own"))
        self.python.setFilePath(QgsSettings().value(PYTHON_SETTING, ""))
        self.python.fileChanged.connect(self._set_python)
        form.add(tr("Backend Python"), self.python)
        self.overwrite = QCheckBox(tr("Replace earlier results"))
        self.overwrite.setToolTip(
            tooltip(tr("Write straight into the folder under Save in, over any result there."))
        )
        form.addRow(self.overwrite)
        return form

    def _set_python(self, path: str) -> None:
        QgsSettings().setValue(PYTHON_SETTING, path.strip())
        self.changed.emit()
