"""The slider from fewer false alarms to missing less, and the scores that may stand in for it."""

from __future__ import annotations

from qgis.core import QgsProcessingAlgorithm
from qgis.gui import QgsDoubleSpinBox
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QGridLayout, QLabel, QSlider, QToolButton, QWidget

from ...backend.contract.jobs import LEAST_ALPHA, MOST_ALPHA
from ..processing.base import Parameters
from ..wording import tr
from .widgets import Note, narrow, row, tooltip

STEPS = 5  # each way: few enough that a drag lands on the middle
_FIRST_OFFERED = {"PRECISION": 0.9, "RECALL": 0.9, "BETA": 1.0}


class Target(QWidget):
    """One list, so that only one score can be asked for."""

    changed = pyqtSignal()

    def __init__(self, algorithm: QgsProcessingAlgorithm) -> None:
        super().__init__()
        self._algorithm = algorithm
        self.choice = narrow(QComboBox())
        self.choice.addItem(tr("The slider's setting"), "")
        self.choice.addItem(tr("Precision"), "PRECISION")
        self.choice.addItem(tr("Recall"), "RECALL")
        self.choice.addItem(tr("F-beta"), "BETA")
        self.value = QgsDoubleSpinBox()
        self.value.setShowClearButton(False)
        self.setLayout(row(self.choice, self.value))
        self.value.hide()
        self.choice.currentIndexChanged.connect(self._show_value)

    def parameters(self) -> Parameters:
        name = self.choice.currentData()
        return {name: self.value.value()} if name else {}

    def _show_value(self) -> None:
        name = self.choice.currentData()
        self.value.setVisible(bool(name))
        if name:
            parameter = self._algorithm.parameterDefinition(name)
            self.value.setRange(parameter.minimum(), min(parameter.maximum(), 99))
            self.value.setSingleStep(0.25 if name == "BETA" else 0.01)
            self.value.setValue(_FIRST_OFFERED[name])
            self.value.setToolTip(tooltip(parameter.help()))
        self.changed.emit()


class Balance(QWidget):
    def __init__(self, target: Target) -> None:
        super().__init__()
        self._target = target
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(-STEPS, STEPS)
        self.slider.setPageStep(1)
        self.slider.setTickInterval(STEPS)
        self.slider.setTickPosition(QSlider.TickPosition.TicksBelow)
        self.slider.setAccessibleName(tr("Fewer false alarms, or miss less"))
        self.slider.setToolTip(
            tooltip(
                tr(
                    "To the left, only the surest change is mapped. To the right, fainter change "
                    "is too, with more false alarms."
                )
            )
        )
        self.middle = QToolButton()
        self.middle.setText(tr("Balanced"))
        self.middle.setCheckable(True)
        self.middle.setToolTip(tr("Put the slider back in the middle"))
        self.note = Note(self)
        self._ends = QLabel(tr("Fewer false alarms")), QLabel(tr("Miss less"))
        self._ends[1].setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        grid.addWidget(self.slider, 0, 0, 1, 3)
        grid.addWidget(self.middle, 1, 1)
        for place, end in zip((0, 2), self._ends):
            end.setWordWrap(True)  # a long translation must not push the button off centre
            grid.addWidget(end, 1, place)
            grid.setColumnStretch(place, 1)
        grid.addWidget(self.note, 2, 0, 1, 3)
        self.middle.clicked.connect(self._centre)
        self.slider.valueChanged.connect(self._show_state)
        target.changed.connect(self._show_state)
        self._show_state()

    def parameters(self) -> Parameters:
        reach = self.slider.value() / STEPS
        alpha = (MOST_ALPHA if reach > 0 else LEAST_ALPHA) ** abs(reach)
        return self._target.parameters() or {"ALPHA": round(alpha, 3)}

    def _centre(self) -> None:
        self.slider.setValue(0)
        self._show_state()

    def _show_state(self) -> None:
        overruled = bool(self._target.parameters())
        self.middle.setChecked(self.slider.value() == 0 and not overruled)
        for widget in (self.slider, self.middle, *self._ends):
            widget.setDisabled(overruled)
        self.note.say(tr("Aim for, under Advanced, sets this.") if overruled else "")
