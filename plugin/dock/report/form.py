"""The Report tab's inputs, read as the parameters of the algorithms that it runs."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsMapLayerProxyModel,
    QgsProcessingException,
    QgsWkbTypes,
)
from qgis.gui import QgsProjectionSelectionWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QLineEdit, QToolButton, QWidget

from ....backend.contract.jobs import NO_FIELD, REFERENCE_FIELD
from ....backend.contract.jobs.analysis import EU_CUT_OFF
from ....backend.contract.results.summary import Result
from ...layers.names import by_kind, layer_name
from ...processing.base import Parameters
from ...processing.plots import PLOT_FILES
from ...wording import tr
from ..fields import Fields
from ..widgets import Form, browse_button, column, folded, narrow
from .layer_box import FieldBox, LayerBox

_Filters = getattr(Qgis, "LayerFilters", None) or QgsMapLayerProxyModel.Filters  # before 3.34
_FOREST_RULE_STEPS = {"FOREST_COVER": 5, "FOREST_WIDTH": 5, "FOREST_AREA": 0.1}


class ReportForm(QWidget):
    forest_changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        registry = QgsApplication.processingRegistry()
        self.fields = Fields(registry.createAlgorithmById("coppice:report"))
        geometry = QgsMapLayerProxyModel.Filter
        self.stands = LayerBox(_Filters(geometry.PolygonLayer | geometry.PointLayer))
        self.name_field = FieldBox(self.stands)
        self.permits = LayerBox(geometry.PolygonLayer)
        self.start_field = FieldBox(self.permits, (tr("There is none"), NO_FIELD))
        self.end_field = FieldBox(self.permits, (tr("There is none"), NO_FIELD))
        self.cut_off = CutOffBox()
        self.forest = LayerBox(geometry.PolygonLayer)
        self.title = QLineEdit()
        self.author = QLineEdit()
        self.plots = PlotsForm()

        self._main = self._main_form()
        self._permit_settings = folded(tr("Permit dates and tolerance"), self._permit_form())
        self.forest_settings = folded(tr("Your definition of forest"), self._forest_form())
        column(
            self,
            self._main,
            self._permit_settings,
            self.forest_settings,
            folded(tr("Field plots"), self.plots),
        )

        self.stands.changed.connect(self._show_what_applies)
        self.permits.changed.connect(self._show_what_applies)
        self.forest.changed.connect(self.forest_changed)
        for name in _FOREST_RULE_STEPS:
            self.fields.numbers[name].valueChanged.connect(self.forest_changed)
        self._show_what_applies()

    def parameters(self) -> Parameters:
        """All but the plots. Each algorithm takes those that it knows."""
        parameters = {
            **self.fields.parameters(),
            "STANDS": self.stands.source(),
            "NAME_FIELD": self.name_field.field(),
            "PERMITS": self.permits.source(),
            "START_FIELD": self.start_field.field(),
            "END_FIELD": self.end_field.field(),
            "CUT_OFF": self.cut_off.date(),
            "FOREST": self.forest.source(),
            "TITLE": self.title.text(),
            "AUTHOR": self.author.text(),
        }
        if self.stands.layer() is None:
            del parameters["SHEETS"]
        if not self._has_points():
            parameters.pop("RADIUS", None)
        return parameters

    def _main_form(self) -> Form:
        form = Form()
        self.fields.add(form, "STANDS", self.stands)
        self.fields.add_number(form, "RADIUS", 1, unset=tr("Not set"))
        self.fields.add(form, "NAME_FIELD", self.name_field)
        self.fields.add_switch(form, "SHEETS")
        self.fields.add(form, "PERMITS", self.permits)
        self.fields.add(form, "CUT_OFF", self.cut_off)
        self.fields.add(form, "TITLE", self.title)
        self.fields.add(form, "AUTHOR", self.author)
        return form

    def _permit_form(self) -> Form:
        form = Form()
        self.fields.add(form, "START_FIELD", self.start_field)
        self.fields.add(form, "END_FIELD", self.end_field)
        self.fields.add_number(form, "TOLERANCE", 1, unset=tr("One pixel"))
        return form

    def _forest_form(self) -> Form:
        form = Form()
        self.fields.add(form, "FOREST", self.forest)
        for name, step in _FOREST_RULE_STEPS.items():
            self.fields.add_number(form, name, step, unset=tr("Any"))
        return form

    def _has_points(self) -> bool:
        layer = self.stands.layer()
        return layer is not None and layer.geometryType() == QgsWkbTypes.GeometryType.PointGeometry

    def _show_what_applies(self) -> None:
        has_stands = self.stands.layer() is not None
        self._main.show_row(self.fields.numbers["RADIUS"], self._has_points())
        self._main.show_row(self.name_field, has_stands)
        self._main.show_row(self.fields.switches["SHEETS"], has_stands)
        self._permit_settings.setVisible(self.permits.layer() is not None)


class CutOffBox(QComboBox):
    """A cut-off date: none, the EU's, or one that is typed."""

    def __init__(self) -> None:
        super().__init__()
        narrow(self)
        self.setEditable(True)
        self.setCompleter(None)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.addItem("")
        self.addItem(tr("{date} (EU deforestation regulation)").format(date=EU_CUT_OFF), EU_CUT_OFF)
        self.lineEdit().setPlaceholderText(tr("None, or YYYY-MM-DD"))
        self.activated.connect(self._scroll_to_start)

    def date(self) -> str:
        text = self.currentText()
        listed = self.itemData(self.findText(text))
        return listed or text.strip()

    def _scroll_to_start(self) -> None:
        self.lineEdit().setCursorPosition(0)  # where the date is, in a label too long to show


class PlotsForm(Form):
    """The user's own field plots, and the layer of the result that they check."""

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

    def show_result(self, result: Result | None) -> None:
        """Lists its layers."""
        self.mask.clear()
        if result is None:
            return
        # With several, the user must choose: plots of one period would misjudge another's map.
        if len(result.summary.layers) > 1:
            self.mask.addItem(tr("Choose a layer"))
        for layers in by_kind(result.summary.layers).values():
            for layer in layers:
                self.mask.addItem(layer_name(layer), str(result.path_of(layer)))

    def parameters(self) -> Parameters:
        """Empty while no plots are chosen."""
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
        layer = self.points.layer()
        typed = self.field.currentText()
        self.field.clear()
        self.field.addItems([] if layer is None else layer.fields().names())
        self.field.setCurrentText(typed or REFERENCE_FIELD)

    def _browse(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in PLOT_FILES)
        file_filter = tr("Plots ({patterns})").format(patterns=patterns)
        path, _ = QFileDialog.getOpenFileName(self.points, tr("Field plots"), "", file_filter)
        if path:
            self.set_file(path)
