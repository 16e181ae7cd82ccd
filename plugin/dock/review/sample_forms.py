"""Where an estimate's points come from: a sample of some size, or a file of field plots."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingException, QgsVectorLayer
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import QComboBox, QPushButton, QSpinBox, QWidget

from ....backend.contract.jobs import SampleJob
from ...processing.base import Parameters
from ...wording import tr
from ..widgets import Form, Note, column, narrow, row

_GPX_FIELDS = ("name", "desc", "cmt", "type", "sym")
_USUAL_COUNT = 200


class SizeForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.by = narrow(QComboBox(), tr("Size of the sample"))
        self.by.addItem(tr("For a margin of"), "MARGIN")
        self.by.addItem(tr("Number of points"), "COUNT")
        self.number = QSpinBox()
        self.draw_button = QPushButton(tr("Draw sample"))
        column(self, row(self.by, self.number, self.draw_button))
        self.by.currentIndexChanged.connect(self._show_unit)
        self._show_unit()

    def parameters(self) -> Parameters:
        return {self.by.currentData(): self.number.value()}

    def _show_unit(self) -> None:
        is_margin = self.by.currentData() == "MARGIN"
        self.number.setAccessibleName(self.by.currentText())
        self.number.setRange(*((1, 100) if is_margin else (10, 10_000)))
        self.number.setValue(round(SampleJob.margin) if is_margin else _USUAL_COUNT)
        self.number.setSuffix("%" * is_margin)
        self.number.setToolTip(is_margin * tr("Half the 95% interval, in percent of the hectares"))


class PlotsForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.file = QgsFileWidget()
        self.file.setFilter(tr("Plots (*.csv *.tsv *.txt *.gpx *.gpkg *.shp *.geojson)"))
        self.field = narrow(QComboBox())
        self.field.setEditable(True)  # the backend reads tables whose heading QGIS can't find
        advice = tr(
            "The field says yes or no, or 1 or 0, for each plot. The interval holds only if the "
            "plots were placed at random or on a grid."
        )
        layout = Form(self)
        layout.add(tr("File"), self.file)
        layout.add(tr("Field"), self.field)
        layout.addRow(Note(self, advice))
        self.file.fileChanged.connect(self._list_fields)

    def parameters(self) -> Parameters:
        path, field = self.file.filePath(), self.field.currentText().strip()
        if not path or not field:
            raise QgsProcessingException(tr("Choose the file of plots, and its field."))
        return {"POINTS": path, "FIELD": field}

    def _list_fields(self, path: str) -> None:
        self.field.clear()
        if Path(path).suffix.lower() == ".gpx":
            self.field.addItems(_GPX_FIELDS)
        elif path:
            options = QgsVectorLayer.LayerOptions(False)
            options.skipCrsValidation = True
            self.field.addItems(QgsVectorLayer(path, "", "ogr", options).fields().names())
        self.field.setCurrentIndex(-1)
