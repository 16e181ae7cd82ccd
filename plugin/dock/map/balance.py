"""The slider from fewer false alarms to missing less, and the scores that may stand in for it."""

from __future__ import annotations

from qgis.core import QgsProcessingAlgorithm
from qgis.gui import QgsDoubleSpinBox
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QGridLayout, QLabel, QSlider, QToolButton, QWidget

from ....backend.contract.jobs import LEAST_ALPHA, MOST_ALPHA
from ...processing.base import Parameters
from ...wording import tr
from ..widgets import Note, narrow, row, tooltip

STEPS = 5  # each way: few enough that a drag lands on the middle
_INITIAL_VALUES = {"PRECISION": 0.9, "RECALL": 0.9, "BETA": 1.0}


class BalanceSlider(QWidget):
    """Sets ALPHA, on a logarithmic scale. It is disabled while a score is the target."""

    def __init__(self, target: ScoreTarget) -> None:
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
        if target := self._target.parameters():
            return target
        position = self.slider.value() / STEPS  # from -1 to 1, where 0 is an alpha of 1
        limit = MOST_ALPHA if position > 0 else LEAST_ALPHA
        return {"ALPHA": round(limit ** abs(position), 3)}

    def _centre(self) -> None:
        self.slider.setValue(0)
        self._show_state()

    def _show_state(self) -> None:
        has_target = bool(self._target.parameters())
        self.middle.setChecked(self.slider.value() == 0 and not has_target)
        for widget in (self.slider, self.middle, *self._ends):
            widget.setDisabled(has_target)
        self.note.say(tr("Aim for, under Advanced, sets this.") if has_target else "")


class ScoreTarget(QWidget):
    """A precision, a recall or an F-beta to aim for. They share a list, as only one may be set."""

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
            self.value.setValue(_INITIAL_VALUES[name])
            self.value.setToolTip(tooltip(parameter.help()))
        self.changed.emit()
