"""The choice of one of the user's own vector layers, or of none."""

from __future__ import annotations

from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QWidget

from ...layers.results import is_result
from ...wording import tr
from ..widgets import column, narrow, row


class LayerBox(QWidget):
    changed = pyqtSignal()

    def __init__(self, filters: object, *beside: QWidget) -> None:
        super().__init__()
        self._watched: QgsVectorLayer | None = None
        QgsProject.instance().layersWillBeRemoved.connect(self._let_go)  # before the list hears
        self.choice = narrow(QgsMapLayerComboBox())
        self.choice.setFilters(filters)
        self.choice.setAllowEmptyLayer(True, tr("None"))
        self.selected = QCheckBox(tr("Selected features only"))
        column(self, row(self.choice, *beside), self.selected)
        self._leave_out_results()
        self.choice.setCurrentIndex(0)
        self.selected.hide()
        self.choice.currentIndexChanged.connect(self._follow)
        self.selected.toggled.connect(self.changed)
        QgsProject.instance().layersAdded.connect(self._leave_out_results)

    def layer(self) -> QgsVectorLayer | None:
        return self.choice.currentLayer()

    def source(self) -> QgsProcessingFeatureSourceDefinition | None:
        if (layer := self.layer()) is None:
            return None
        return QgsProcessingFeatureSourceDefinition(layer.id(), self.selected.isChecked())

    def _follow(self) -> None:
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

    def _let_go(self, layer_ids: list[str]) -> None:
        if self._watched is not None and self._watched.id() in layer_ids:
            self.choice.setCurrentIndex(0)  # never the next one along, unasked
