"""What the tabs share: a page that scrolls above a Run button, and the offer to install."""

from __future__ import annotations

from typing import Callable

from qgis.core import QgsProcessingException
from qgis.gui import QgsScrollArea
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QFrame, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from ..processing.base import Parameters
from ..runtime.environment import backend_python
from ..runtime.pins import MAPPING
from ..wording import tr
from .inspector import Inspector
from .install_offer import InstallOffer
from .runner import Runner
from .widgets import delayed

_PAUSE_MILLISECONDS = 200  # a burst of changes asks the backend once
_WIDTH_IN_DIGITS = 50  # room for a period and its two figures, beside a scroll bar


class Tab(QWidget):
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
        """Of the backend, as Run needs it."""
        return MAPPING

    def run(self) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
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
        """Run the algorithm on the parameters that `read` gives, unless it refuses."""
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
        self._sought = widget
        self._once_laid_out.start()

    def _scroll_now(self) -> None:
        top = self._sought.y()  # last, so that it shows even if the rest can't
        self._scroll.ensureVisible(0, top + self._sought.height(), 0, 0)
        self._scroll.ensureVisible(0, top, 0, 0)

    def _install(self, tier: str, pack: str, then: Callable[[], None] = lambda: None) -> None:
        def installed(outputs: Parameters) -> None:
            self.runner.status.say(tr("Coppice is ready."))
            self.refresh()
            then()

        self.runner.start("coppice:install", {"TIER": tier, "PACK": pack}, installed)
