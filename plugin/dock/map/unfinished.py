"""The panel's maps that were stopped: where each goes on, and the offer to discard them."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

from qgis.core import QgsFileUtils, QgsProject, QgsSettings
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QPushButton, QWidget

from ....backend.contract.results.summary import SUMMARY
from ...processing.base import Parameters
from ...processing.unfinished import delete, delete_if_empty, left_in, size_of
from ...wording import tr
from ..widgets import Note, agrees, row, tooltip

UNFINISHED_SETTING = "coppice/unfinished"  # as JSON, each folder with the key of its inputs
_NOT_IN_KEY = ("AREA", "EXTENT", "THREADS")  # a finished tile can be reused if these change


class UnfinishedMaps(QWidget):
    grew = pyqtSignal()  # the run that has just ended left work

    def __init__(self) -> None:
        super().__init__()
        self._running: Path | None = None
        self.note = Note(self)
        self.discard_button = QPushButton(tr("Discard"))
        self.discard_button.clicked.connect(self._ask)
        self.setLayout(row(self.note, self.discard_button))
        self.hide()

    def folder_for(self, parameters: Parameters) -> str:
        """The folder of a stopped run with the same inputs, else the parameters' own.

        It is remembered before the run begins, in case QGIS itself is stopped.
        """
        key = _inputs_key(parameters)
        remembered = _remembered()
        folder = str(parameters["OUTPUT"])
        for other, other_key in remembered.items():
            if other_key == key and left_in(Path(other)) and not Path(other, SUMMARY).exists():
                folder = other
                break
        settings = QgsSettings()
        settings.setValue(UNFINISHED_SETTING, json.dumps({**remembered, folder: key}))
        settings.sync()
        self._running = Path(folder)
        return folder

    def refresh(self) -> None:
        folders = _folders_with_work()
        self.setVisible(bool(folders))
        size = size_of(part for folder in folders for part in left_in(folder))
        text = tr(
            "Unfinished maps: {count}, holding {size}. Run with the same images and settings to go "
            "on from where one stopped."
        )
        self.note.say(text.format(count=len(folders), size=QgsFileUtils.representFileSize(size)))
        self.note.setToolTip(tooltip("\n".join(map(str, folders))))
        if self._running in folders:
            self.grew.emit()
        self._running = None

    def discard(self) -> None:
        for folder in _folders_with_work():
            delete(left_in(folder))
            delete_if_empty(folder)
        self.refresh()

    def _ask(self) -> None:
        question = tr("Delete the unfinished work? Those maps would start from the beginning.")
        if agrees(self, question):
            self.discard()


def _remembered() -> dict[str, str]:
    """The key of each folder that holds work, or might on a drive that is not connected."""
    noted = json.loads(QgsSettings().value(UNFINISHED_SETTING, "{}", str))
    return {
        folder: key
        for folder, key in noted.items()
        if left_in(Path(folder)) or not os.path.exists(Path(folder).parent)  # noqa: PTH110 (Path's may raise)
    }


def _folders_with_work() -> list[Path]:
    return [folder for folder in map(Path, _remembered()) if left_in(folder)]


def _inputs_key(parameters: Parameters) -> str:
    """A digest of the run's inputs, since a source may hold a password."""
    inputs = {name: value for name, value in parameters.items() if name not in _NOT_IN_KEY}
    # By source, because a layer gets a new id when it is added again.
    inputs["IMAGES"] = [QgsProject.instance().mapLayer(id_).source() for id_ in inputs["IMAGES"]]
    if not inputs.get("OVERWRITE"):
        inputs["OUTPUT"] = str(Path(inputs["OUTPUT"]).parent)
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
