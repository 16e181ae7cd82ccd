"""The panel's maps that were stopped: where each goes on, and the offer to discard them."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

from qgis.core import QgsFileUtils, QgsProject, QgsSettings
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QPushButton, QWidget

from ..processing.base import Parameters
from ..processing.unfinished import delete, delete_if_empty, left_in, size_of
from ..wording import tr
from .widgets import Note, agrees, row, tooltip

UNFINISHED_SETTING = "coppice/unfinished"  # as JSON, each folder with the key of its inputs
_NO_BEARING = ("AREA", "EXTENT", "THREADS")  # a finished tile serves whatever these are


class Unfinished(QWidget):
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
        """That of a stopped run of the same inputs, else their own. It is noted before the run
        begins, in case QGIS itself is stopped.
        """
        key, known = _key(parameters), _known()
        stopped = (
            folder
            for folder, inputs in known.items()
            if inputs == key and left_in(Path(folder)) and not Path(folder, "summary.json").exists()
        )
        folder = next(stopped, str(parameters["OUTPUT"]))
        settings = QgsSettings()
        settings.setValue(UNFINISHED_SETTING, json.dumps({**known, folder: key}))
        settings.sync()
        self._running = Path(folder)
        return folder

    def refresh(self) -> None:
        folders = _stopped()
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
        for folder in _stopped():
            delete(left_in(folder))
            delete_if_empty(folder)
        self.refresh()

    def _ask(self) -> None:
        question = tr("Delete the unfinished work? Those maps would start from the beginning.")
        if agrees(self, question):
            self.discard()


def _known() -> dict[str, str]:
    """Those that hold work, or might on a drive that is not connected."""
    noted = json.loads(QgsSettings().value(UNFINISHED_SETTING, "{}", str))
    return {
        folder: key
        for folder, key in noted.items()
        if left_in(Path(folder)) or not os.path.exists(Path(folder).parent)  # noqa: PTH110 (Path's may raise)
    }


def _stopped() -> list[Path]:
    return [folder for folder in map(Path, _known()) if left_in(folder)]


def _key(parameters: Parameters) -> str:
    """A digest, since a source may hold a password. A layer's id changes when it is added again."""
    inputs = {name: value for name, value in parameters.items() if name not in _NO_BEARING}
    inputs["IMAGES"] = [QgsProject.instance().mapLayer(id_).source() for id_ in inputs["IMAGES"]]
    if not inputs.get("OVERWRITE"):
        inputs["OUTPUT"] = str(Path(inputs["OUTPUT"]).parent)
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
