"""Widgets for an algorithm's plain parameters, so that the dock repeats no label or default."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
)
from qgis.gui import QgsDoubleSpinBox, QgsFileWidget
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QWidget

from ..processing.base import Parameters
from ..wording import stored
from .widgets import Form, narrow, tooltip


class Fields:
    """Adds a parameter's widget to a form, and reads all the widgets back, by parameter name."""

    def __init__(self, algorithm: QgsProcessingAlgorithm) -> None:
        self._algorithm = algorithm
        self.numbers: dict[str, QgsDoubleSpinBox] = {}
        self.choices: dict[str, QComboBox] = {}
        self.switches: dict[str, QCheckBox] = {}
        self.files: dict[str, QgsFileWidget] = {}

    def add_number(self, form: Form, name: str, step: float, unset: str = "") -> None:
        """An optional number shows `unset` just below its minimum."""
        parameter = self._algorithm.parameterDefinition(name)
        whole = parameter.dataType() == QgsProcessingParameterNumber.Type.Integer
        box = self.numbers[name] = QgsDoubleSpinBox()
        box.setDecimals(0 if whole else _decimals(step, is_optional=bool(unset)))
        box.setSingleStep(step)
        box.setRange(parameter.minimum(), min(parameter.maximum(), 9999))
        if unset:
            box.setMinimum(parameter.minimum() - 10 ** -box.decimals())
            box.setClearValue(box.minimum(), unset)
        else:
            box.setClearValue(parameter.defaultValue())
        box.setValue(box.clearValue())
        self.add(form, name, box)

    def add_choice(self, form: Form, name: str) -> None:
        parameter = self._algorithm.parameterDefinition(name)
        box = self.choices[name] = narrow(QComboBox())
        for option in parameter.options():
            box.addItem(stored(option), option)
        box.setCurrentIndex(box.findData(parameter.defaultValue()))
        self.add(form, name, box)

    def add_switch(self, form: Form, name: str) -> None:
        parameter = self._algorithm.parameterDefinition(name)
        box = self.switches[name] = QCheckBox(parameter.description())
        box.setChecked(parameter.defaultValue())
        box.setToolTip(tooltip(parameter.help()))
        form.addRow(box)

    def add_file(self, form: Form, name: str) -> None:
        parameter = self._algorithm.parameterDefinition(name)
        box = self.files[name] = QgsFileWidget()
        if parameter.behavior() == QgsProcessingParameterFile.Behavior.Folder:
            box.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        else:
            box.setFilter(f"*.{parameter.extension()}")
        self.add(form, name, box)

    def parameters(self) -> Parameters:
        """The widgets' values, less any optional number or file that is not set."""
        numbers = {
            name: box.value()
            for name, box in self.numbers.items()
            if box.value() >= self._algorithm.parameterDefinition(name).minimum()
        }
        return {
            **numbers,
            **{name: box.currentData() for name, box in self.choices.items()},
            **{name: box.isChecked() for name, box in self.switches.items()},
            **{name: box.filePath() for name, box in self.files.items() if box.filePath()},
        }

    def resolution(self) -> float | None:
        return self.parameters().get("RESOLUTION")

    def add(self, form: Form, name: str, widget: QWidget) -> None:
        """Under the parameter's label, with its help as the tip."""
        parameter = self._algorithm.parameterDefinition(name)
        widget.setToolTip(tooltip(parameter.help()))
        form.add(parameter.description(), widget)


def _decimals(step: float, is_optional: bool) -> int:
    if step >= 1:
        return 1
    return 4 if is_optional else 2
