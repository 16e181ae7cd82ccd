"""The choice of labels: one layer or folder for all the ticked images, or one for each."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsIconUtils,
    QgsMapLayer,
    QgsProcessingException,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QVBoxLayout,
    QWidget,
)

from ....backend.contract.jobs import VEGETATION
from ...credentials import redact
from ...labelling.layer import is_label_layer, purpose_of
from ...labelling.purposes import class_names
from ...layers.results import is_result
from ...processing.base import Parameters
from ...wording import tr
from ..image_list import ImageList
from ..image_row import NAME, Row
from ..widgets import Note, browse_button, column, narrow, row
from .class_box import ClassBox


class LabelChoice(QWidget):
    changed = pyqtSignal()

    def __init__(self, purpose: str) -> None:
        super().__init__()
        self._purpose = purpose
        self.title = Note(self)
        self.choice = narrow(QComboBox(), tr("Labels"))
        self.choice.addItem(tr("No labels yet"))
        self.choice.currentIndexChanged.connect(self.changed)
        tip = tr("Use a folder of masks, named as the images in a product folder")
        column(self, self.title, row(self.choice, browse_button(tip, self._browse)))
        project = QgsProject.instance()
        project.layersAdded.connect(self._add_layers)
        project.layersRemoved.connect(self._remove_layers)
        self._add_layers(list(project.mapLayers().values()))

    def source(self) -> str:
        """A layer's id, a folder, or nothing."""
        return self.choice.currentData() or ""

    def layer(self) -> QgsMapLayer | None:
        return QgsProject.instance().mapLayer(self.source())

    def folder(self) -> str:
        return "" if self.layer() is not None else self.source()

    def set_layer(self, layer: QgsMapLayer) -> None:
        self.choice.setCurrentIndex(self.choice.findData(layer.id()))

    def set_folder(self, folder: str) -> None:
        if self.choice.findData(folder) < 0:
            icon = QgsApplication.getThemeIcon("/mIconFolder.svg")
            self.choice.addItem(icon, Path(folder).name, folder)
        self.choice.setCurrentIndex(self.choice.findData(folder))

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Folder of labels")):
            self.set_folder(folder)

    def _add_layers(self, layers: list[QgsMapLayer]) -> None:
        for layer in layers:
            if not _could_be_labels(layer) or purpose_of(layer) not in (None, self._purpose):
                continue
            self.choice.addItem(QgsIconUtils.iconForLayer(layer), redact(layer.name()), layer.id())
            layer.nameChanged.connect(self._rename)

    def _rename(self) -> None:
        for index in range(self.choice.count()):
            if layer := QgsProject.instance().mapLayer(self.choice.itemData(index) or ""):
                self.choice.setItemText(index, redact(layer.name()))

    def _remove_layers(self, layer_ids: list[str]) -> None:
        if self.source() in layer_ids:
            self.choice.setCurrentIndex(0)  # never the next one along, unasked
        for layer_id in layer_ids:
            self.choice.removeItem(self.choice.findData(layer_id))


def _could_be_labels(layer: QgsMapLayer) -> bool:
    if isinstance(layer, QgsRasterLayer):
        return not is_result(layer) and layer.providerType() == "gdal" and layer.bandCount() == 1
    return isinstance(layer, QgsVectorLayer) and layer.isSpatial() and not is_result(layer)


class LabelBox(QWidget):
    changed = pyqtSignal()

    def __init__(self, images: ImageList, purpose: str) -> None:
        super().__init__()
        self._images, self.purpose = images, purpose
        self.shared = LabelChoice(purpose)
        self._own: dict[str, LabelChoice] = {}
        self._choices = QVBoxLayout()
        self._choices.addWidget(self.shared)
        self.separate = QCheckBox(tr("Each image has its own labels"), self)
        self.separate.setToolTip(tr("For dates between which the forest has changed."))
        self.classes = ClassBox(self, purpose)
        column(self, self._choices, self.separate, self.classes)
        for signal in (images.changed, self.separate.toggled, self.shared.changed):
            signal.connect(self._arrange)
        QgsProject.instance().layersAdded.connect(self._choose_label_layer)
        self._choose_label_layer(list(QgsProject.instance().mapLayers().values()))
        self._arrange()

    def choice_for(self, image: Row) -> LabelChoice:
        return self._own[image.key] if self._is_separate() else self.shared

    def parameters(self) -> Parameters:
        choices = self._in_use()
        if not all(choice.source() for choice in choices):
            raise QgsProcessingException(
                tr(
                    "Every ticked image needs labels. Click {button} and draw some on the map, "
                    "or choose a layer of your own."
                ).format(button=class_names(self.purpose)[VEGETATION])
            )
        are_folders = [bool(choice.folder()) for choice in choices]
        if are_folders != sorted(are_folders):  # the algorithm takes layers, then folders
            raise QgsProcessingException(
                tr("A folder of labels goes with a folder of images. Label an image with a layer.")
            )
        return {
            "LABELS": [choice.source() for choice in choices if not choice.folder()],
            "LABEL_FOLDERS": "\n".join(filter(None, (choice.folder() for choice in choices))),
            **self.classes.parameters(),
        }

    def _is_separate(self) -> bool:
        return self.separate.isChecked() and len(self._images.ticked()) > 1

    def _in_use(self) -> list[LabelChoice]:
        if self._is_separate():
            return [self._own[image.key] for image in self._images.ticked()]
        return [self.shared]

    def _choose_label_layer(self, layers: list[QgsMapLayer]) -> None:
        """So that a reopened project goes on with its labels."""
        ours = [layer for layer in layers if is_label_layer(layer)]
        ours = [layer for layer in ours if purpose_of(layer) == self.purpose]
        if len(ours) == 1 and not self.shared.source():
            self.shared.set_layer(ours[0])

    def _arrange(self) -> None:
        ticked = self._images.ticked()
        self.separate.setVisible(len(ticked) > 1)
        for image in ticked if self._is_separate() else []:
            if image.key not in self._own:
                self._own[image.key] = LabelChoice(self.purpose)
                self._own[image.key].changed.connect(self._arrange)
            self._own[image.key].title.say(image.text(NAME))
            self._choices.removeWidget(self._own[image.key])
            self._choices.addWidget(self._own[image.key])
        in_use = self._in_use()
        for choice in (self.shared, *self._own.values()):
            choice.setVisible(choice in in_use)
        theirs = [c for c in in_use if c.source() and not is_label_layer(c.layer())]
        self.classes.ask_about([choice.layer() for choice in theirs])
        self.changed.emit()
