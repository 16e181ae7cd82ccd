"""The sample page's panels: the size of a sample, a file of field plots, and the estimate."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsProcessingException
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import QComboBox, QPushButton, QSpinBox, QWidget

from ....backend.contract.jobs import SampleJob
from ....backend.contract.results.estimation import AreaEstimate
from ...layers.results import vector_layer
from ...processing.base import Parameters
from ...wording import hectares, tr
from ..widgets import Form, Note, bullets, column, heading, narrow, row

_GPX_FIELDS = ("name", "desc", "cmt", "type", "sym")
_USUAL_COUNT = 200


class SampleSizeForm(QWidget):
    """A sample's size, as a margin of error or as a number of points."""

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
        self.number.setAccessibleName(self.by.currentText())
        if self.by.currentData() == "MARGIN":
            self.number.setRange(1, 100)
            self.number.setValue(round(SampleJob.margin))
            self.number.setSuffix("%")
            self.number.setToolTip(tr("Half the 95% interval, in percent of the hectares"))
        else:
            self.number.setRange(10, 10_000)
            self.number.setValue(_USUAL_COUNT)
            self.number.setSuffix("")
            self.number.setToolTip("")


class PlotsFileForm(QWidget):
    """A file of field plots, which takes the place of a sample."""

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
        path = self.file.filePath()
        field = self.field.currentText().strip()
        if not path or not field:
            raise QgsProcessingException(tr("Choose the file of plots, and its field."))
        return {"POINTS": path, "FIELD": field}

    def _list_fields(self, path: str) -> None:
        self.field.clear()
        if Path(path).suffix.lower() == ".gpx":
            self.field.addItems(_GPX_FIELDS)
        elif path:
            self.field.addItems(vector_layer(path, "").fields().names())
        self.field.setCurrentIndex(-1)


class EstimatePanel(QWidget):
    """The adjusted hectares of one layer, and the map's accuracy."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.heading = heading(self)
        self.details = Note(self)
        column(self, self.heading, self.details)
        self.hide()

    def show_estimate(self, layer: str, estimate: AreaEstimate, notices: Sequence[str]) -> None:
        present = next(row for row in estimate.classes if row.value == 1)
        area = tr("{hectares} ± {ci95} ha").format(
            hectares=hectares(present.hectares), ci95=hectares(present.ci95)
        )
        self.heading.say(f"{layer}\n{area}")

        basis = tr("A 95% interval, from {count} points. The map has {mapped_hectares} ha.")
        users = _accuracy(present.users_accuracy, present.users_ci95)
        producers = _accuracy(present.producers_accuracy, present.producers_ci95)
        lines = [
            basis.format(count=estimate.points, mapped_hectares=hectares(present.mapped_hectares)),
            tr("Mapped, and real (user's accuracy): {0}").format(users),
            tr("Real, and mapped (producer's accuracy): {0}").format(producers),
            bullets(notices),
        ]
        self.details.say("\n".join(lines).strip())
        self.show()


def _accuracy(share: float | None, ci95: float | None) -> str:
    if share is None:
        return tr("unknown")
    return tr("{0:.0f}% ± {1:.0f}%").format(100 * share, 100 * (ci95 or 0))
