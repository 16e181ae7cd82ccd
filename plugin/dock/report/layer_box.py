"""The choice of one of the user's own vector layers, and of one of its fields."""

from __future__ import annotations

from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QWidget

from ...layers.results import is_result
from ...wording import tr
from ..widgets import column, narrow, row


class LayerBox(QWidget):
    """A layer that is not one of Coppice's results, or none."""

    changed = pyqtSignal()  # the layer, or which of its features are meant

    def __init__(self, filters: object, *beside: QWidget) -> None:
        super().__init__()
        self._watched: QgsVectorLayer | None = None
        # Connected before the combo box is made, so that this is told first.
        QgsProject.instance().layersWillBeRemoved.connect(self._clear_if_removed)
        self.choice = narrow(QgsMapLayerComboBox())
        self.choice.setFilters(filters)
        self.choice.setAllowEmptyLayer(True, tr("None"))
        self.selected = QCheckBox(tr("Selected features only"))
        column(self, row(self.choice, *beside), self.selected)
        self._leave_out_results()
        self.choice.setCurrentIndex(0)
        self.selected.hide()
        self.choice.currentIndexChanged.connect(self._layer_changed)
        self.selected.toggled.connect(self.changed)
        QgsProject.instance().layersAdded.connect(self._leave_out_results)

    def layer(self) -> QgsVectorLayer | None:
        return self.choice.currentLayer()

    def source(self) -> QgsProcessingFeatureSourceDefinition | None:
        """The choice, as an algorithm's parameter."""
        layer = self.layer()
        if layer is None:
            return None
        return QgsProcessingFeatureSourceDefinition(layer.id(), self.selected.isChecked())

    def _layer_changed(self) -> None:
        if self.layer() is self._watched:  # it only moved in the list
            return
        if self._watched is not None:
            self._watched.selectionChanged.disconnect(self._selection_changed)
        self._watched = self.layer()
        if self._watched is not None:
            self._watched.selectionChanged.connect(self._selection_changed)
        self.selected.setChecked(False)
        self._selection_changed()
        self.changed.emit()

    def _selection_changed(self) -> None:
        has_selection = self._watched is not None and self._watched.selectedFeatureCount() > 0
        self.selected.setVisible(has_selection or self.selected.isChecked())
        if self.selected.isChecked():
            self.changed.emit()

    def _leave_out_results(self) -> None:
        layers = QgsProject.instance().mapLayers().values()
        self.choice.setExceptedLayerList([layer for layer in layers if is_result(layer)])

    def _clear_if_removed(self, layer_ids: list[str]) -> None:
        if self._watched is not None and self._watched.id() in layer_ids:
            self.choice.setCurrentIndex(0)  # or the combo box would choose the next layer


class FieldBox(QComboBox):
    """One of the fields of a LayerBox's layer, or Automatic."""

    def __init__(self, layers: LayerBox, *others: tuple[str, str]) -> None:
        """`others` are further choices that are not fields, each as its label and its value."""
        super().__init__()
        narrow(self)
        self._layers = layers
        self._others = [(tr("Automatic"), ""), *others]
        layers.changed.connect(self._list_fields)
        self._list_fields()

    def field(self) -> str:
        return self.currentData()

    def showPopup(self) -> None:
        self._list_fields()  # a join may have added some
        super().showPopup()

    def _list_fields(self) -> None:
        chosen = self.field()
        layer = self._layers.layer()
        self.clear()
        for label, value in self._others:
            self.addItem(label, value)
        if layer is not None:
            for name in layer.fields().names():
                self.addItem(name, name)
        self.setCurrentIndex(max(self.findData(chosen), 0))
