"""The choice of result: one of the project's, or a folder."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QWidget

from ...backend.contract.errors import CoppiceError
from ...backend.contract.results.summary import Summary
from ..layers.results import is_result
from ..paths import default_parent
from ..review.result import read_summary, written_at
from ..wording import say, tr
from .widgets import Note, browse_button, column, delayed, narrow, row, tooltip


class ResultBox(QWidget):
    changed = pyqtSignal()  # to another result, to none, or to a new one in the same folder

    def __init__(self) -> None:
        super().__init__()
        self._browsed: set[Path] = set()
        self._chosen: tuple[Path, int] | None = None  # the folder, and when it was written
        self._summary: Summary | None = None
        self.choice = narrow(QComboBox(), tr("Result"))
        self.choice.currentIndexChanged.connect(self._choose)
        self.browse_button = browse_button(tr("Open a result's folder"), self._browse)
        self.problem = Note(self)
        column(self, row(self.choice, self.browse_button), self.problem)

        self._soon = delayed(self, self._list_unless_loading)  # layers come and go one by one
        self._is_loading = False
        project = QgsProject.instance()
        project.layersAdded.connect(self._list_soon)
        project.layersRemoved.connect(self._list_soon)
        project.layerLoaded.connect(self._begin_loading)
        project.readProject.connect(self._end_loading)
        project.cleared.connect(self._forget_project)
        self._list()

    def folder(self) -> Path | None:
        return self._chosen[0] if self._chosen else None

    def summary(self) -> Summary | None:
        return self._summary

    def folders(self) -> list[Path]:
        """Newest first."""
        return [Path(self.choice.itemData(index)) for index in range(self.choice.count())]

    def select(self, folder: Path | str | None) -> None:
        if folder is None:
            return
        folder = Path(folder)
        try:
            Summary.read(folder)
        except CoppiceError as error:
            self.problem.say(_why_unreadable(folder, error), problem=True)
            return
        if folder not in _in_project():
            self._browsed.add(folder)
        self._list(folder)

    def _list_soon(self, *_: object) -> None:
        self._soon.start()

    def _begin_loading(self, *_: object) -> None:
        self._is_loading = True

    def _end_loading(self, *_: object) -> None:
        self._is_loading = False
        self._soon.start()

    def _list_unless_loading(self) -> None:
        if not self._is_loading:  # QGIS runs timers while it has read half of a project
            self._list()

    def _list(self, wanted: Path | None = None) -> None:
        wanted = wanted or self.folder()
        folders = sorted(filter(written_at, _in_project() | self._browsed), key=written_at)
        self.choice.blockSignals(True)
        self.choice.clear()
        for index, folder in enumerate(reversed(folders)):
            self.choice.addItem(folder.name, str(folder))
            self.choice.setItemData(index, tooltip(str(folder)), Qt.ItemDataRole.ToolTipRole)
        self.choice.setCurrentIndex(max(0, self.choice.findData(str(wanted))))
        self.choice.blockSignals(False)
        self._choose()

    def _choose(self) -> None:
        self.problem.say("")
        path = self.choice.currentData()
        self.choice.setToolTip(tooltip(path or ""))
        chosen = (Path(path), written_at(Path(path))) if path else None
        if chosen != self._chosen:
            self._summary = read_summary(chosen[0]) if chosen else None
            self._chosen = chosen if self._summary else None
            self.changed.emit()

    def _browse(self) -> None:
        start = self.folder() or default_parent()
        if path := QFileDialog.getExistingDirectory(self, tr("A result's folder"), str(start)):
            self.select(path)

    def _forget_project(self) -> None:
        self._is_loading = False
        self._browsed.clear()
        self._list()


def _in_project() -> set[Path]:
    """The folders of the results whose layers are in the project."""
    layers = QgsProject.instance().mapLayers().values()
    return {Path(layer.source().partition("|")[0]).parent for layer in layers if is_result(layer)}


def _why_unreadable(folder: Path, error: CoppiceError) -> str:
    if error.message.id == "result_too_new":
        return say(error.message)
    text = tr("{folder} holds no Coppice result. Choose the folder that has summary.json.")
    return text.format(folder=folder)
