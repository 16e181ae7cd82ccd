"""Offers to install the backend, when the tier that is wanted is missing."""

from __future__ import annotations

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFileDialog, QFrame, QGridLayout, QMessageBox, QPushButton

from ..installer.graphics import has_nvidia
from ..runtime.environment import backend_python, is_outdated
from ..runtime.pins import MAPPING
from ..wording import tr
from .widgets import Note


class InstallOffer(QFrame):
    accepted = pyqtSignal(str)  # an offline pack's path, or nothing to download

    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.note = Note(self)
        self.install_button = QPushButton(tr("Install"))
        self.install_button.clicked.connect(lambda: self.accepted.emit(""))
        self.pack_button = QPushButton(tr("Use an offline pack…"))
        self.pack_button.clicked.connect(self._choose_pack)
        layout = QGridLayout(self)
        layout.addWidget(self.note, 0, 0, 1, 2)
        layout.addWidget(self.install_button, 1, 0)
        layout.addWidget(self.pack_button, 1, 1)

    def want(self, tier: str) -> None:
        self.note.say(_describe(tier))
        self.pack_button.setVisible(tier == MAPPING)
        self.setVisible(backend_python(tier) is None or is_outdated(tier))

    def confirm(self, tier: str) -> bool:
        question = f"{_describe(tier)}\n\n{tr('Install it now, and then go on?')}"
        return QMessageBox.question(self, "Coppice", question) == QMessageBox.StandardButton.Yes

    def _choose_pack(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, tr("Offline pack"), "", tr("Packs (*.zip)"))
        if path:
            self.accepted.emit(path)


def _describe(tier: str) -> str:
    mapping = tr(
        "Before its first map, Coppice needs one download of about 200 MB. It goes in your QGIS "
        "profile, and needs no admin rights."
    )
    training = tr(
        "Training and the OmniCloudMask cloud test need a larger download, once: several hundred "
        "megabytes, or several gigabytes on Linux."
    )
    outdated = tr(
        "What an earlier version of Coppice installed still works. When you can, install this "
        "version's libraries, which map faster on most computers."
    )
    nvidia = tr(
        "Your NVIDIA card's libraries can add over 1 GB. To do without them, run 'Install the "
        "backend' in the Processing Toolbox and untick them."
    )
    offer = outdated if is_outdated(tier) else mapping if tier == MAPPING else training
    return f"{offer}\n{nvidia}" if has_nvidia() else offer
