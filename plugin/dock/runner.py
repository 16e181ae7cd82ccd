"""Runs an algorithm as a QGIS task, and shows its progress, its Cancel and how it ended."""

from __future__ import annotations

from typing import Callable

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProject,
)
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QGridLayout, QProgressBar, QPushButton, QWidget

from ...backend.contract.events import Curve
from ..processing.base import Parameters
from ..processing.feedback import DockFeedback
from ..wording import tr
from .widgets import Note

# A task holds bare pointers to these, and may outlast the panel.
_IN_USE: dict[QgsProcessingAlgRunnerTask, tuple[QgsProcessingContext, DockFeedback]] = {}


class Runner(QWidget):
    busy_changed = pyqtSignal(bool)
    learned = pyqtSignal(object)  # a Curve

    def __init__(self) -> None:
        super().__init__()
        self.task: QgsProcessingAlgRunnerTask | None = None
        self.feedback = DockFeedback()
        self._is_training = False
        self._pressed: QWidget | None = None  # the button to which the focus returns
        self.bar = QProgressBar(self)
        self.cancel_button = QPushButton(tr("Cancel"), self)
        self.cancel_button.clicked.connect(self.cancel)
        self.status = Note(self)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.bar, 0, 0)
        layout.addWidget(self.cancel_button, 0, 1)
        layout.addWidget(self.status, 1, 0, 1, 2)
        self._show_busy()

    def start(
        self, algorithm: str, parameters: Parameters, then: Callable[[Parameters], None]
    ) -> None:
        """Calls `then` with the outputs, if it succeeds."""
        self.feedback = DockFeedback()
        context = QgsProcessingContext()
        context.setProject(QgsProject.instance())
        self.feedback.progressChanged.connect(self._show_progress)
        self.feedback.described.connect(self.status.say)
        self.feedback.learned.connect(self._relay_curve)
        self._is_training = False
        definition = QgsApplication.processingRegistry().algorithmById(algorithm)
        task = QgsProcessingAlgRunnerTask(definition, parameters, context, self.feedback)
        if task.isCanceled():  # refused while preparing
            self.status.say(self.feedback.errors[0], problem=True)
            return
        self.task, self._then = task, then
        _IN_USE[task] = (context, self.feedback)
        task.executed.connect(self._finished)
        task.destroyed.connect(lambda: _IN_USE.pop(task))
        self.bar.setRange(0, 0)
        self.status.say(tr("Starting"))
        focused = QgsApplication.focusWidget()
        self._show_busy()
        # The pressed button has just been hidden, which would send the focus out of the panel.
        if isinstance(focused, QPushButton) and not (focused.isVisible() and focused.isEnabled()):
            self._pressed = focused
            self.cancel_button.setFocus()
        QgsApplication.taskManager().addTask(task)

    def cancel(self) -> None:
        """Training first saves its best model, unless this is the second time of asking."""
        if self.task is None:
            return
        self.feedback.insisted = self.feedback.isCanceled()
        if self._is_training and not self.feedback.insisted:
            self.cancel_button.setText(tr("Stop now"))
        else:
            self.cancel_button.setEnabled(False)
        self.task.cancel()

    def _relay_curve(self, point: Curve) -> None:
        self._is_training = True
        self.learned.emit(point)

    def _finished(self, succeeded: bool, outputs: Parameters) -> None:
        self.task = None
        pressed, self._pressed = self._pressed, None
        focus_is_unmoved = self.cancel_button.hasFocus() or not self.cancel_button.isEnabled()
        self._show_busy()
        if pressed is not None and focus_is_unmoved:
            pressed.setFocus()
        # QGIS counts any cancelled task as a failure, but this one has saved its model.
        if succeeded or (self._is_training and outputs):
            self.status.say("")
            self._then(outputs)
        else:
            self._explain_ending()

    def _explain_ending(self) -> None:
        errors = [error for error in self.feedback.errors if error != tr("Cancelled.")]
        # After a cancel, only training's errors matter: its model could not be saved.
        if errors and (self._is_training or not self.feedback.isCanceled()):
            self.status.say(errors[0], problem=True)
        elif self._is_training:
            self.status.say(
                tr("Stopped, with no model. Start it again to go on from where it got to.")
            )
        else:
            self.status.say(tr("Cancelled."))

    def _show_progress(self, percent: float) -> None:
        self.bar.setRange(0, 100)
        self.bar.setValue(round(percent))

    def _show_busy(self) -> None:
        busy = self.task is not None
        self.bar.setVisible(busy)
        self.cancel_button.setVisible(busy)
        self.cancel_button.setEnabled(busy)
        self.cancel_button.setText(tr("Cancel"))
        self.busy_changed.emit(busy)
