"""The Map tab's inputs, read as the parameters of coppice:map."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingException, QgsSettings
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsFileWidget, QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ..processing.base import Parameters
from ..processing.map_parameters import BANDS_SEPARATOR, DATE_SEPARATOR
from ..runtime.environment import PYTHON_SETTING
from ..wording import tr
from .area_box import AreaBox
from .fields import Fields
from .image_list import BANDS, DATE, ImageList
from .model_box import ModelBox
from .output import default_parent, fresh_folder
from .sample import load_sample
from .text import Note, tooltip


class MapForm(QWidget):
    changed = pyqtSignal()  # something that bears on the model or the backend

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.fields = Fields(QgsApplication.processingRegistry().createAlgorithmById("coppice:map"))
        self.images = ImageList()
        self.advice = Note(self)
        self.area = AreaBox(canvas)
        self.model = ModelBox()
        self.reason = Note(self)
        self.card = Note(self)
        self.output = QgsFileWidget()
        self.output.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.output.lineEdit().setPlaceholderText(tr("Project folder, or Documents"))
        self.output.setToolTip(tr("Each run gets a new folder in this one."))

        main = QFormLayout()
        main.addRow(tr("Area"), self.area)
        main.addRow(tr("Model"), self.model)
        main.addRow(self.reason)
        self.fields.add_number(main, "MIN_AREA", 0.01, unset=tr("A few pixels"))
        main.addRow(tr("Save in"), self.output)
        card = QFormLayout()
        card.addRow(self.card)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.images)
        layout.addLayout(self._image_buttons())
        layout.addWidget(self.advice)
        layout.addLayout(main)
        layout.addWidget(_folded(tr("Model card"), card))
        layout.addWidget(_folded(tr("Advanced"), self._advanced()))

        self.images.changed.connect(self.changed)
        self.model.changed.connect(self.changed)
        self.fields.numbers["RESOLUTION"].valueChanged.connect(self.changed)
        self.fields.choices["CLOUDS"].currentIndexChanged.connect(self.changed)

    def load_sample(self) -> None:
        self.images.tick_only(load_sample(self._canvas))

    def parameters(self) -> Parameters:
        rows = self.images.ticked()
        if not rows:
            raise QgsProcessingException(tr("Tick at least one image, or click Load sample."))
        return {
            "IMAGES": [row.layer_id for row in rows if row.layer_id],
            "PRODUCTS": "\n".join(row.product for row in rows if row.product),
            "DATES": DATE_SEPARATOR.join(row.typed[DATE] for row in rows),
            "BANDS": BANDS_SEPARATOR.join(row.typed[BANDS] for row in rows),
            "MODEL": self.model.model(),
            **self.area.parameters(),
            **self.fields.parameters(),
            **self._output_parameters(),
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
        add = QPushButton(tr("Add product"))
        add.setToolTip(tr("Sentinel-2, Landsat or PlanetScope as downloaded; bands; or sheets"))
        menu = QMenu(add)
        menu.addAction(tr("Folder…"), self._add_folder)
        menu.addAction(tr("ZIP files…"), self._add_zips)
        add.setMenu(menu)
        self.sample_button = QPushButton(tr("Load sample"))
        self.sample_button.clicked.connect(self.load_sample)
        buttons = QHBoxLayout()
        buttons.addWidget(add)
        buttons.addWidget(self.sample_button)
        return buttons

    def _advanced(self) -> QFormLayout:
        form = QFormLayout()
        self.fields.add_number(form, "RESOLUTION", 0.1, unset=tr("From the image"))
        self.fields.add_number(form, "GREEN_UP_YEARS", 1)
        self.fields.add_choice(form, "CLOUDS")
        self.fields.add_choice(form, "DEVICE")
        self.fields.add_number(form, "THREADS", 1, unset=tr("One a core"))
        self.python = QgsFileWidget()
        self.python.lineEdit().setPlaceholderText(tr("Coppice's own"))
        self.python.setFilePath(QgsSettings().value(PYTHON_SETTING, ""))
        self.python.fileChanged.connect(self._set_python)
        form.addRow(tr("Backend Python"), self.python)
        self.overwrite = QCheckBox(tr("Replace earlier results"))
        self.overwrite.setToolTip(
            tooltip(tr("Write straight into the folder under Save in, over any result there."))
        )
        form.addRow(self.overwrite)
        return form

    def _set_python(self, path: str) -> None:
        QgsSettings().setValue(PYTHON_SETTING, path.strip())
        self.changed.emit()

    def _add_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Product folder")):
            self.images.add_product(folder)

    def _add_zips(self) -> None:
        paths, _ = QFileDialog.getOpenFileNames(self, tr("Products"), "", tr("Products (*.zip)"))
        for path in paths:
            self.images.add_product(path)


def _folded(title: str, layout: QFormLayout) -> QgsCollapsibleGroupBoxBasic:
    contents = QWidget()  # the box hides this, whatever shows itself inside it meanwhile
    contents.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    box = QgsCollapsibleGroupBoxBasic(title)
    QVBoxLayout(box).addWidget(contents)
    box.setCollapsed(True)
    return box
