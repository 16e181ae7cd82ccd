"""Runs an algorithm as a QGIS task, and shows its progress, its Cancel and how it ended."""

from __future__ import annotations

from typing import Callable

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QGridLayout, QProgressBar, QPushButton, QWidget

from ..processing.base import Parameters
from ..wording import tr
from .text import Note


class Feedback(QgsProcessingFeedback):
    described = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.errors: list[str] = []
        self.warnings: list[str] = []

    def setProgressText(self, text: str) -> None:
        self.described.emit(text)

    def pushWarning(self, warning: str) -> None:
        self.warnings.append(warning)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error.strip())


# A task holds bare pointers to these, and may outlast the panel.
_IN_USE: dict[QgsProcessingAlgRunnerTask, tuple[QgsProcessingContext, Feedback]] = {}


class Runner(QWidget):
    busy_changed = pyqtSignal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.task: QgsProcessingAlgRunnerTask | None = None
        self.feedback = Feedback()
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
        context, self.feedback = QgsProcessingContext(), Feedback()
        context.setProject(QgsProject.instance())
        self.feedback.progressChanged.connect(self._show_progress)
        self.feedback.described.connect(self.status.say)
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
        self._show_busy()
        QgsApplication.taskManager().addTask(task)

    def cancel(self) -> None:
        if self.task is not None:
            self.cancel_button.setEnabled(False)
            self.task.cancel()

    def _finished(self, succeeded: bool, outputs: Parameters) -> None:
        self.task = None
        self._show_busy()
        if succeeded:
            self.status.say("")
            self._then(outputs)
        elif self.feedback.isCanceled() or not self.feedback.errors:
            self.status.say(tr("Cancelled."))
        else:
            self.status.say(self.feedback.errors[0], problem=True)

    def _show_progress(self, percent: float) -> None:
        self.bar.setRange(0, 100)
        self.bar.setValue(round(percent))

    def _show_busy(self) -> None:
        busy = self.task is not None
        self.bar.setVisible(busy)
        self.cancel_button.setVisible(busy)
        self.cancel_button.setEnabled(busy)
        self.busy_changed.emit(busy)
