"""Where the labels come from: a layer or a folder, and which of its values mark the class."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from qgis.core import (
    NULL,
    QgsApplication,
    QgsFeatureRequest,
    QgsIconUtils,
    QgsMapLayer,
    QgsProcessingException,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.gui import QgsFieldComboBox
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ....backend.contract.jobs import VEGETATION
from ...credentials import redact
from ...labelling.layer import CLEARING, class_names, purpose_of
from ...layers.results import is_result
from ...processing.base import Parameters
from ...processing.labels import values_parameter
from ...sources.labels import is_label_layer, listable
from ...wording import tr
from ..image_list import NAME, ImageList, ImageRow
from ..widgets import Form, Note, browse_button, column, narrow, row

_FEATURES_READ = 5000  # on the main thread, so never all of a huge layer; any value can be typed
_VALUES_SHOWN = 50


class LabelBox(QWidget):
    """One choice of labels for all the ticked images, or one for each."""

    changed = pyqtSignal()

    def __init__(self, images: ImageList, purpose: str) -> None:
        super().__init__()
        self._images, self.purpose = images, purpose
        self.shared = LabelChoice(purpose)
        self._own: dict[str, LabelChoice] = {}  # by the image's key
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

    def choice_for(self, image: ImageRow) -> LabelChoice:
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
        """Choose Coppice's label layer if there is just one, as when a project is reopened."""
        ours = [layer for layer in layers if is_label_layer(layer)]
        ours = [layer for layer in ours if purpose_of(layer) == self.purpose]
        if len(ours) == 1 and not self.shared.source():
            self.shared.set_layer(ours[0])

    def _arrange(self) -> None:
        """Show the choices that are in use, in the order of their images."""
        ticked = self._images.ticked()
        self.separate.setVisible(len(ticked) > 1)
        if self._is_separate():
            for image in ticked:
                choice = self._own_choice(image)
                choice.title.say(image.text(NAME))
                self._choices.removeWidget(choice)
                self._choices.addWidget(choice)
        in_use = self._in_use()
        for choice in (self.shared, *self._own.values()):
            choice.setVisible(choice in in_use)
        sources = [choice.layer() for choice in in_use if choice.source()]
        self.classes.ask_about([layer for layer in sources if not is_label_layer(layer)])
        self.changed.emit()

    def _own_choice(self, image: ImageRow) -> LabelChoice:
        if image.key not in self._own:
            self._own[image.key] = LabelChoice(self.purpose)
            self._own[image.key].changed.connect(self._arrange)
        return self._own[image.key]


class LabelChoice(QWidget):
    """Lists the project's layers that could be labels, and any folder browsed for."""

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
            self.choice.setCurrentIndex(0)  # or Qt would choose the next layer in the list
        for layer_id in layer_ids:
            self.choice.removeItem(self.choice.findData(layer_id))


class ClassBox(QWidget):
    """For the user's own labels: which field, and which of its values, mark what is taught."""

    def __init__(self, parent: QWidget, purpose: str) -> None:
        super().__init__(parent)
        self._purpose = purpose
        clearing = purpose == CLEARING
        self.note = Note(self)
        self.field = QgsFieldComboBox()
        self.field.setAllowEmptyFieldName(True)
        self.field.setToolTip(
            tr("A field of ones and zeros called label, clearing or cleared is found unasked.")
            if clearing
            else tr("Leave it empty for a field of ones and zeros.")
        )
        self.values = QLineEdit()
        self.values.setPlaceholderText(
            tr("1, or felled,burnt") if clearing else tr("1, or oak,pine")
        )
        self.values.setToolTip(tr("With commas between. Any other value means the opposite."))
        self.pick = QPushButton(tr("Pick"))
        self.pick.setMenu(QMenu(self.pick))
        self.pick.menu().aboutToShow.connect(self._list_values)
        self.field.fieldChanged.connect(self._field_changed)
        self._form = Form(self)
        self._form.add(tr("Class field"), self.field)
        label = tr("Clearing is") if clearing else tr("Vegetation is")
        self._form.add(label, row(self.values, self.pick))
        self._form.addRow(self.note)

    def ask_about(self, sources: Sequence[QgsMapLayer | None]) -> None:
        """Show for these sources of labels, if there are any. A None stands for a folder."""
        vector = next((layer for layer in sources if isinstance(layer, QgsVectorLayer)), None)
        if vector is not self.field.layer():
            self.field.setLayer(vector)
            self.field.setField("")
            self._field_changed()
        self._form.show_row(self.field, vector is not None)
        self.pick.setVisible(vector is not None)
        self.setVisible(bool(sources))

    def parameters(self) -> Parameters:
        if self.isHidden():
            return {}
        values = values_parameter(self._purpose)
        return {"FIELD": self.field.currentField(), values: self.values.text()}

    def _field_changed(self) -> None:
        self.values.clear()
        self.pick.setEnabled(bool(self.field.currentField()))
        unclassed = self.field.layer() is not None and not self.field.currentField()
        note = tr("With no class field, every polygon is clearing.")
        self.note.say(note if unclassed and self._purpose == CLEARING else "")

    def _chosen(self) -> list[str]:
        return [value.strip() for value in self.values.text().split(",") if value.strip()]

    def _list_values(self) -> None:
        layer, name = self.field.layer(), self.field.currentField()
        request = QgsFeatureRequest().setLimit(_FEATURES_READ)
        request.setFlags(QgsFeatureRequest.Flag.NoGeometry)
        found = (feature[name] for feature in layer.getFeatures(request))
        values = {str(listable(value)).strip() for value in found if value not in (None, NULL)}
        self.pick.menu().clear()
        for value in sorted(values - {""})[:_VALUES_SHOWN]:
            action = self.pick.menu().addAction(value.replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(value in self._chosen())
            action.toggled.connect(partial(self._toggle, value))

    def _toggle(self, value: str, chosen: bool) -> None:
        others = [other for other in self._chosen() if other != value]
        self.values.setText(",".join([*others, value] if chosen else others))


def _could_be_labels(layer: QgsMapLayer) -> bool:
    if isinstance(layer, QgsRasterLayer):
        return not is_result(layer) and layer.providerType() == "gdal" and layer.bandCount() == 1
    return isinstance(layer, QgsVectorLayer) and layer.isSpatial() and not is_result(layer)
