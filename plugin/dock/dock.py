"""The panel that holds the tabs."""

from __future__ import annotations

from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QTabWidget

from ..resources import ICON
from ..wording import tr
from .map_tab import MapTab


class CoppiceDock(QgsDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__("Coppice", iface.mainWindow())
        self.setObjectName("CoppiceDock")  # QGIS remembers the panel's place by this
        self.toggleViewAction().setIcon(QIcon(str(ICON)))
        self.map_tab = MapTab(iface.mapCanvas())
        tabs = QTabWidget()
        tabs.setDocumentMode(True)
        tabs.addTab(self.map_tab, tr("Map"))
        self.setWidget(tabs)

    def stop(self) -> None:
        self.map_tab.stop()
