"""The feedback that the dock gives an algorithm. It hears more than the toolbox's does."""

from __future__ import annotations

from qgis.core import QgsProcessingFeedback
from qgis.PyQt.QtCore import pyqtSignal


class DockFeedback(QgsProcessingFeedback):
    described = pyqtSignal(str)
    learned = pyqtSignal(object)  # a Curve

    def __init__(self) -> None:
        super().__init__()
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.insisted = False  # a second Cancel, which doesn't wait for a model to be saved

    def setProgressText(self, text: str) -> None:
        self.described.emit(text)

    def pushWarning(self, warning: str) -> None:
        self.warnings.append(warning)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error.strip())
