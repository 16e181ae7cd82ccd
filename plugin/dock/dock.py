"""The panel that holds the tabs."""

from __future__ import annotations

from functools import partial

from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon, QKeySequence
from qgis.PyQt.QtWidgets import QShortcut, QTabWidget

from ..resources import ICON
from ..wording import tr
from .map.tab import MapTab
from .report.tab import ReportTab
from .review.tab import ReviewTab
from .train.tab import TrainTab
from .widgets import order_tabbing


class CoppiceDock(QgsDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__("Coppice", iface.mainWindow())
        self.setObjectName("CoppiceDock")  # QGIS remembers the panel's place by this
        self.toggleViewAction().setIcon(QIcon(str(ICON)))
        self.map_tab = MapTab(iface.mapCanvas())
        self.review_tab = ReviewTab(iface.mapCanvas())
        self.report_tab = ReportTab(iface.mapCanvas())
        self.train_tab = TrainTab(iface.mapCanvas())
        self.tabs = QTabWidget()
        self.tabs.setDocumentMode(True)
        self.tabs.addTab(self.map_tab, tr("Map"))
        self.tabs.addTab(self.review_tab, tr("Review"))
        self.tabs.addTab(self.report_tab, tr("Report"))
        self.tabs.addTab(self.train_tab, tr("Train"))
        self.setWidget(self.tabs)
        self._add_shortcuts()
        self.toggleViewAction().triggered.connect(self._take_focus)
        self._connect_tabs()

    def stop(self) -> None:
        for index in range(self.tabs.count()):
            self.tabs.widget(index).stop()

    def focusNextPrevChild(self, forward: bool) -> bool:
        # On each press of Tab, because widgets come and go.
        order_tabbing(self.tabs.tabBar(), self.tabs.currentWidget())
        return bool(super().focusNextPrevChild(forward))

    def _connect_tabs(self) -> None:
        """Pass each new result or model to the tabs that go on from it."""
        self.review_tab.result.changed.connect(self._report_what_is_reviewed)
        self.report_tab.result.changed.connect(self._review_what_is_reported)
        self.map_tab.mapped.connect(self.review_tab.result.select)
        self.review_tab.carried.connect(self.map_tab.runner.status.say)
        self.review_tab.trained.connect(self.map_tab.form.model.select)
        self.review_tab.outcome.map_button.clicked.connect(self._map_with_corrected_model)
        self.train_tab.trained.connect(self.map_tab.form.model.select)
        self.train_tab.outcome.map_button.clicked.connect(self._map_with_trained_model)

    def _add_shortcuts(self) -> None:
        for keys, action in (
            ("Ctrl+PgDown", partial(self._switch_tab, 1)),  # QGIS has Ctrl+Tab
            ("Ctrl+PgUp", partial(self._switch_tab, -1)),
            ("Ctrl+Return", self._press_run),
        ):
            shortcut = QShortcut(QKeySequence(keys), self)
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.activated.connect(action)

    def _switch_tab(self, by: int) -> None:
        self.tabs.setFocus()
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + by) % self.tabs.count())

    def _press_run(self) -> None:
        button = self.tabs.currentWidget().run_button
        if button.isVisible():
            button.setFocus()  # so that a spin box commits what is being typed
            button.click()

    def _take_focus(self, shown: bool) -> None:
        if shown:
            self.raise_()
            self.tabs.setFocus()

    def _report_what_is_reviewed(self) -> None:
        self.report_tab.result.select(self.review_tab.result.folder())

    def _review_what_is_reported(self) -> None:
        self.review_tab.result.select(self.report_tab.result.folder())

    def _map_with_corrected_model(self) -> None:
        self.map_tab.form.model.select(str(self.review_tab.outcome.path))
        self.tabs.setCurrentWidget(self.map_tab)

    def _map_with_trained_model(self) -> None:
        """Open the Map tab with the new model and the images that it learned from."""
        form, training = self.map_tab.form, self.train_tab.form
        form.model.select(str(self.train_tab.outcome.path))
        form.years.switch.setChecked(False)
        form.images.tick_like(training.ticked())
        form.fields.numbers["RESOLUTION"].setValue(training.fields.numbers["RESOLUTION"].value())
        self.tabs.setCurrentWidget(self.map_tab)
