"""What the tabs share: a page that scrolls above a Run button, and the offer to install."""

from __future__ import annotations

from typing import Callable

from qgis.core import QgsProcessingException
from qgis.gui import QgsScrollArea
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import (
    QFileDialog,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QMessageBox,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ..installer.graphics import has_nvidia
from ..processing.base import Parameters
from ..runtime.environment import backend_python, upgrade_notice
from ..runtime.pins import MAPPING
from ..wording import tr
from .inspector import Inspector
from .runner import Runner
from .widgets import Note, delayed

_PAUSE_MILLISECONDS = 200  # a burst of changes asks the backend once
_WIDTH_IN_DIGITS = 50  # room for a period and its two areas, beside a scroll bar


class Tab(QWidget):
    """A subclass calls `lay_out` with its widgets, and implements `run`."""

    def __init__(self, action: str) -> None:
        super().__init__()
        self.offer = InstallOffer()
        self.runner = Runner()
        self.run_button = QPushButton(action)
        self.inspector = Inspector()
        self._pause = delayed(self, self.refresh, _PAUSE_MILLISECONDS)
        self._once_laid_out = delayed(self, self._scroll_now, _PAUSE_MILLISECONDS)
        self.run_button.clicked.connect(self.run)
        self.offer.accepted.connect(lambda pack: self._install(self.tier(), pack))
        self.runner.busy_changed.connect(self.run_button.setHidden)
        self.runner.busy_changed.connect(self.offer.setDisabled)

    def tier(self) -> str:
        """The tier of the backend that Run needs."""
        return MAPPING

    def run(self) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        """Bring the tab up to date with the project and the backend."""
        self.offer.want(self.tier())

    def refresh_soon(self) -> None:
        self._pause.start()

    def stop(self) -> None:
        self._pause.stop()
        self._once_laid_out.stop()
        self.inspector.stop()
        self.runner.cancel()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh_soon()

    def start(
        self,
        algorithm: str,
        read: Callable[[], Parameters],
        then: Callable[[Parameters], None] = lambda outputs: None,
        tier: str = MAPPING,
    ) -> None:
        """Run the algorithm on the parameters from `read`, or show the error that it raises."""
        try:
            parameters = read()
        except QgsProcessingException as error:
            self.runner.status.say(str(error), problem=True)
            return
        self.with_tier(tier, lambda: self.runner.start(algorithm, parameters, then))

    def with_tier(self, tier: str, action: Callable[[], None]) -> None:
        """Act at once if the tier is there, else once the user has had it installed."""
        if backend_python(tier) is not None:
            action()
        elif self.runner.task is None and self.offer.confirm(tier):
            self._install(tier, "", action)

    def lay_out(self, *widgets: QWidget) -> None:
        """Stack the widgets on a scrolling page, above the progress bar and the Run button."""
        page = QWidget()
        column = QVBoxLayout(page)
        for widget in (self.offer, *widgets):
            column.addWidget(widget)
        column.addStretch()
        self.offer.want(self.tier())
        self._scroll = QgsScrollArea()
        self._scroll.setWidget(page)
        self._scroll.setWidgetResizable(True)
        self._scroll.setMinimumWidth(_WIDTH_IN_DIGITS * self.fontMetrics().horizontalAdvance("0"))
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # it follows the focus by itself
        self.footer = footer = QVBoxLayout()  # outside the scroll area, so always in sight
        footer.setContentsMargins(column.contentsMargins())
        footer.setSpacing(4)
        footer.addWidget(self.runner)
        self.run_row = QHBoxLayout()
        self.run_row.addWidget(self.run_button, 2)
        footer.addLayout(self.run_row)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._scroll, 1)
        layout.addLayout(footer)

    def scroll_to(self, widget: QWidget) -> None:
        self._scroll_target = widget
        self._once_laid_out.start()

    def _scroll_now(self) -> None:
        # The bottom and then the top, so that a widget taller than the panel shows its start.
        top = self._scroll_target.y()
        self._scroll.ensureVisible(0, top + self._scroll_target.height(), 0, 0)
        self._scroll.ensureVisible(0, top, 0, 0)

    def _install(self, tier: str, pack: str, then: Callable[[], None] = lambda: None) -> None:
        def installed(outputs: Parameters) -> None:
            self.runner.status.say(tr("Coppice is ready."))
            self.refresh()
            then()

        self.runner.start("coppice:install", {"TIER": tier, "PACK": pack}, installed)


class InstallOffer(QFrame):
    """Shows while the tier that its tab wants is not installed."""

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
        self.note.say(_describe_install(tier))
        self.pack_button.setVisible(tier == MAPPING)
        self.setVisible(backend_python(tier) is None)

    def confirm(self, tier: str) -> bool:
        question = f"{_describe_install(tier)}\n\n{tr('Install it now, and then go on?')}"
        return QMessageBox.question(self, "Coppice", question) == QMessageBox.StandardButton.Yes

    def _choose_pack(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, tr("Offline pack"), "", tr("Packs (*.zip)"))
        if path:
            self.accepted.emit(path)


def _describe_install(tier: str) -> str:
    mapping = tr(
        "Before its first map, Coppice needs one download of about 200 MB. It goes in your QGIS "
        "profile, and needs no admin rights."
    )
    training = tr(
        "Training and the OmniCloudMask cloud test need a larger download, once: several hundred "
        "megabytes, or several gigabytes on Linux."
    )
    upgrade = tr(
        "Install them in one download of about 200 MB, or use an offline pack made for this "
        "version."
    )
    nvidia = tr(
        "Your NVIDIA card's libraries can add over 1 GB. To do without them, run 'Install the "
        "backend' in the Processing Toolbox and untick them."
    )
    notice = upgrade_notice(tier)
    if tier != MAPPING:
        offer = f"{notice} {training}".strip()
    elif notice:
        offer = f"{notice} {upgrade}"
    else:
        offer = mapping
    return f"{offer}\n{nvidia}" if has_nvidia() else offer
