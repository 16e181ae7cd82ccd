"""The user's own field plots, and the layer of the result that they check."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayerProxyModel, QgsProcessingException
from qgis.gui import QgsProjectionSelectionWidget
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QToolButton

from ....backend.contract.jobs import REFERENCE_FIELD
from ...layers.names import by_kind, layer_name
from ...processing.base import Parameters
from ...processing.plots import PLOT_FILES
from ...wording import tr
from ..widgets import Form, browse_button, narrow
from .layer_box import LayerBox


class PlotsForm(Form):
    def __init__(self) -> None:
        super().__init__()
        browse = browse_button(tr("Use a CSV or GPX file"), self._browse)
        self.points = LayerBox(QgsMapLayerProxyModel.Filter.PointLayer, browse)
        self.field = narrow(QComboBox())
        self.field.setEditable(True)
        self.field.setToolTip(tr("Holds what is really at each plot: 1 or 0, or yes or no"))
        self.mask = narrow(QComboBox())
        self.crs = QgsProjectionSelectionWidget()
        self.crs.setOptionVisible(QgsProjectionSelectionWidget.CrsOption.CrsNotSet, True)
        self.crs.setNotSetText(tr("Work it out"))
        self.crs.findChild(QToolButton).setAccessibleName(tr("CRS"))
        self.crs.setToolTip(tr("For plots that state none, as in a CSV file"))
        self.add(tr("Plots"), self.points)
        self.add(tr("Class field"), self.field)
        self.add(tr("They check"), self.mask)
        self.add(tr("CRS"), self.crs)
        self.points.changed.connect(self._list_fields)
        self._list_fields()

    def set_file(self, path: str) -> None:
        self.points.choice.setAdditionalItems([path])
        self.points.choice.setCurrentIndex(self.points.choice.findText(path))

    def show_result(self, folder: Path | None, summary: dict[str, Any] | None) -> None:
        self.mask.clear()
        if folder is None or summary is None:
            return
        if len(summary["layers"]) > 1:  # plots of one period would misjudge another's map
            self.mask.addItem(tr("Choose a layer"))
        for entries in by_kind(summary).values():
            for entry in entries:
                self.mask.addItem(layer_name(entry), str(folder / entry["path"]))

    def parameters(self) -> Parameters:
        choice = self.points.choice
        if choice.currentIndex() <= 0:
            return {}
        if not self.mask.currentData():
            raise QgsProcessingException(tr("Under Field plots, choose the layer that they check."))
        return {
            "POINTS": self.points.source() or choice.currentText(),
            "FIELD": self.field.currentText(),
            "MAP": self.mask.currentData(),
            "CRS": self.crs.crs() if self.crs.crs().isValid() else None,
        }

    def _list_fields(self) -> None:
        layer, typed = self.points.layer(), self.field.currentText()
        self.field.clear()
        self.field.addItems([] if layer is None else layer.fields().names())
        self.field.setCurrentText(typed or REFERENCE_FIELD)

    def _browse(self) -> None:
        kinds = tr("Plots ({patterns})").format(patterns=" ".join(f"*{end}" for end in PLOT_FILES))
        if path := QFileDialog.getOpenFileName(self.points, tr("Field plots"), "", kinds)[0]:
            self.set_file(path)
