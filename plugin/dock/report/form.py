"""The Report tab's inputs, read as the parameters of the algorithms that it runs."""

from __future__ import annotations

from qgis.core import Qgis, QgsApplication, QgsMapLayerProxyModel, QgsWkbTypes
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QWidget

from ....backend.contract.jobs import NO_FIELD
from ...processing.base import Parameters
from ...processing.figure_parameters import EU_CUT_OFF
from ...wording import tr
from ..fields import Fields
from ..widgets import Form, column, folded, narrow
from .field_box import FieldBox
from .layer_box import LayerBox
from .plots_form import PlotsForm

_Filters = getattr(Qgis, "LayerFilters", None) or QgsMapLayerProxyModel.Filters  # before 3.34
_FOREST_RULES = ("FOREST_COVER", "FOREST_WIDTH", "FOREST_AREA")


class ReportForm(QWidget):
    forest_changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        registry = QgsApplication.processingRegistry()
        self.fields = Fields(registry.createAlgorithmById("coppice:report"))
        kinds = QgsMapLayerProxyModel.Filter
        self.stands = LayerBox(_Filters(kinds.PolygonLayer | kinds.PointLayer))
        self.name_field = FieldBox(self.stands)
        self.permits = LayerBox(kinds.PolygonLayer)
        self.start_field = FieldBox(self.permits, (tr("There is none"), NO_FIELD))
        self.end_field = FieldBox(self.permits, (tr("There is none"), NO_FIELD))
        self.cut_off = narrow(QComboBox())
        self.cut_off.setEditable(True)
        self.cut_off.setCompleter(None)
        self.cut_off.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.cut_off.addItem("")
        eu = tr("{date} (EU deforestation regulation)").format(date=EU_CUT_OFF)
        self.cut_off.addItem(eu, EU_CUT_OFF)
        self.cut_off.lineEdit().setPlaceholderText(tr("None, or YYYY-MM-DD"))
        self.cut_off.activated.connect(self._show_date)
        self.forest = LayerBox(kinds.PolygonLayer)
        self.title, self.author = QLineEdit(), QLineEdit()
        self.plots = PlotsForm()

        self._main = main = Form()
        self.fields.add(main, "STANDS", self.stands)
        self.fields.add_number(main, "RADIUS", 1, unset=tr("Not set"))
        self.fields.add(main, "NAME_FIELD", self.name_field)
        self.fields.add_switch(main, "SHEETS")
        self.fields.add(main, "PERMITS", self.permits)
        self.fields.add(main, "CUT_OFF", self.cut_off)
        self.fields.add(main, "TITLE", self.title)
        self.fields.add(main, "AUTHOR", self.author)
        self._permit_settings = folded(tr("Permit dates and tolerance"), self._permit_form())
        self.forest_settings = folded(tr("Your definition of forest"), self._forest_form())
        column(
            self,
            main,
            self._permit_settings,
            self.forest_settings,
            folded(tr("Field plots"), self.plots),
        )

        self.stands.changed.connect(self._show_what_applies)
        self.permits.changed.connect(self._show_what_applies)
        self.forest.changed.connect(self.forest_changed)
        for name in _FOREST_RULES:
            self.fields.numbers[name].valueChanged.connect(self.forest_changed)
        self._show_what_applies()

    def parameters(self) -> Parameters:
        """All but the plots. Each algorithm takes those that it knows."""
        typed = self.cut_off.currentText()
        parameters = {
            **self.fields.parameters(),
            "STANDS": self.stands.source(),
            "NAME_FIELD": self.name_field.field(),
            "PERMITS": self.permits.source(),
            "START_FIELD": self.start_field.field(),
            "END_FIELD": self.end_field.field(),
            "CUT_OFF": self.cut_off.itemData(self.cut_off.findText(typed)) or typed.strip(),
            "FOREST": self.forest.source(),
            "TITLE": self.title.text(),
            "AUTHOR": self.author.text(),
        }
        if self.stands.layer() is None:
            del parameters["SHEETS"]
        if not self._has_points():
            parameters.pop("RADIUS", None)
        return parameters

    def _permit_form(self) -> Form:
        form = Form()
        self.fields.add(form, "START_FIELD", self.start_field)
        self.fields.add(form, "END_FIELD", self.end_field)
        self.fields.add_number(form, "TOLERANCE", 1, unset=tr("One pixel"))
        return form

    def _forest_form(self) -> Form:
        form = Form()
        self.fields.add(form, "FOREST", self.forest)
        for name, step in zip(_FOREST_RULES, (5, 5, 0.1)):
            self.fields.add_number(form, name, step, unset=tr("Any"))
        return form

    def _has_points(self) -> bool:
        layer = self.stands.layer()
        return layer is not None and layer.geometryType() == QgsWkbTypes.GeometryType.PointGeometry

    def _show_date(self) -> None:
        self.cut_off.lineEdit().setCursorPosition(0)

    def _show_what_applies(self) -> None:
        has_stands = self.stands.layer() is not None
        self._main.show_row(self.fields.numbers["RADIUS"], self._has_points())
        self._main.show_row(self.name_field, has_stands)
        self._main.show_row(self.fields.switches["SHEETS"], has_stands)
        self._permit_settings.setVisible(self.permits.layer() is not None)
