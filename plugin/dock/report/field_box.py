"""The choice of one of a layer's fields."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QComboBox

from ...wording import tr
from ..widgets import narrow
from .layer_box import LayerBox


class FieldBox(QComboBox):
    def __init__(self, layers: LayerBox, *others: tuple[str, str]) -> None:
        """`others` are choices that are no field, each as its label and its value."""
        super().__init__()
        narrow(self)
        self._layers, self._others = layers, [(tr("Automatic"), ""), *others]
        layers.changed.connect(self._list)
        self._list()

    def field(self) -> str:
        return self.currentData()

    def showPopup(self) -> None:
        self._list()  # a join may have come since
        super().showPopup()

    def _list(self) -> None:
        chosen, layer = self.field(), self._layers.layer()
        names = [] if layer is None else layer.fields().names()
        self.clear()
        for label, value in (*self._others, *zip(names, names)):
            self.addItem(label, value)
        self.setCurrentIndex(max(self.findData(chosen), 0))
