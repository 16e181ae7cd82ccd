"""Lists Coppice's algorithms in the toolbox."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..resources import ICON
from .features import FeaturesAlgorithm
from .install import InstallAlgorithm
from .map import MapAlgorithm
from .suggest import SuggestAlgorithm
from .train import TrainAlgorithm
from .train_clearing import TrainClearingAlgorithm


class CoppiceProvider(QgsProcessingProvider):
    def id(self) -> str:
        return "coppice"

    def name(self) -> str:
        return "Coppice"

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def loadAlgorithms(self) -> None:
        self.addAlgorithm(MapAlgorithm())
        self.addAlgorithm(TrainAlgorithm())
        self.addAlgorithm(TrainClearingAlgorithm())
        self.addAlgorithm(SuggestAlgorithm())
        self.addAlgorithm(FeaturesAlgorithm())
        self.addAlgorithm(InstallAlgorithm())
