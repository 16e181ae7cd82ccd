"""For the user's own labels: which field, and which of its values, mark what is taught."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from qgis.core import NULL, QgsFeatureRequest, QgsMapLayer, QgsVectorLayer
from qgis.gui import QgsFieldComboBox
from qgis.PyQt.QtWidgets import QLineEdit, QMenu, QPushButton, QWidget

from ...labelling.purposes import CLEARING
from ...processing.base import Parameters
from ...processing.labels import values_parameter
from ...sources.labels import listable
from ...wording import tr
from ..widgets import Form, Note, row

_FEATURES_READ = 5000  # on the main thread, so never all of a huge layer; any value can be typed
_VALUES_SHOWN = 50


class ClassBox(QWidget):
    def __init__(self, parent: QWidget, purpose: str) -> None:
        super().__init__(parent)
        self._purpose, clearing = purpose, purpose == CLEARING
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
        """None stands for a folder."""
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
