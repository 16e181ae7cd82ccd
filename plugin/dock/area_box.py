"""The choice of area: the images' overlap, the map view or a polygon layer."""

from __future__ import annotations

from qgis.core import (
    QgsMapLayerProxyModel,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsReferencedRectangle,
)
from qgis.gui import QgsMapCanvas, QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QWidget

from ..processing.base import Parameters
from ..wording import tr
from .widgets import column, narrow

OVERLAP, VIEW, POLYGONS = range(3)


def in_view(canvas: QgsMapCanvas) -> QgsReferencedRectangle:
    return QgsReferencedRectangle(canvas.extent(), canvas.mapSettings().destinationCrs())


class AreaBox(QWidget):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.choice = QComboBox()
        self.choice.addItems([tr("All the imagery"), tr("Map view"), tr("Polygon layer")])
        self.choice.setToolTip(tr("Only ground that all the dates cover is mapped."))
        self.layer = narrow(QgsMapLayerComboBox(), tr("Polygon layer"))
        self.layer.setFilters(QgsMapLayerProxyModel.Filter.PolygonLayer)
        self.selected = QCheckBox(tr("Selected features only"))
        column(self, self.choice, self.layer, self.selected)
        self.choice.currentIndexChanged.connect(self._show_layer)
        self._show_layer(OVERLAP)

    def parameters(self) -> Parameters:
        if self.choice.currentIndex() == VIEW:
            return {"EXTENT": in_view(self._canvas)}
        if self.choice.currentIndex() == POLYGONS:
            layer = self.layer.currentLayer()
            if layer is None:
                raise QgsProcessingException(
                    tr("The project has no polygon layer. Add one, or choose another area.")
                )
            selected = self.selected.isChecked()
            return {"AREA": QgsProcessingFeatureSourceDefinition(layer.id(), selected)}
        return {}

    def _show_layer(self, choice: int) -> None:
        self.layer.setVisible(choice == POLYGONS)
        self.selected.setVisible(choice == POLYGONS)
