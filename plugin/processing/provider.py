"""Lists Coppice's algorithms in the toolbox."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..resources import ICON
from .accuracy import EstimateAlgorithm, EvaluateAlgorithm, SampleAlgorithm
from .analysis import PermitsAlgorithm, StandsAlgorithm, TotalsAlgorithm
from .compare import CompareAlgorithm
from .export import ExportAlgorithm
from .install import InstallAlgorithm
from .map import MapAlgorithm
from .models import CardAlgorithm, FeaturesAlgorithm, SuggestAlgorithm
from .preview import PreviewAlgorithm
from .report import ReportAlgorithm
from .training import LearnAlgorithm, TrainAlgorithm, TrainClearingAlgorithm


class CoppiceProvider(QgsProcessingProvider):
    def id(self) -> str:
        return "coppice"

    def name(self) -> str:
        return "Coppice"

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def loadAlgorithms(self) -> None:
        self.addAlgorithm(MapAlgorithm())
        self.addAlgorithm(PreviewAlgorithm())
        self.addAlgorithm(TrainAlgorithm())
        self.addAlgorithm(TrainClearingAlgorithm())
        self.addAlgorithm(CompareAlgorithm())
        self.addAlgorithm(SuggestAlgorithm())
        self.addAlgorithm(FeaturesAlgorithm())
        self.addAlgorithm(LearnAlgorithm())
        self.addAlgorithm(CardAlgorithm())
        self.addAlgorithm(SampleAlgorithm())
        self.addAlgorithm(EstimateAlgorithm())
        self.addAlgorithm(EvaluateAlgorithm())
        self.addAlgorithm(TotalsAlgorithm())
        self.addAlgorithm(StandsAlgorithm())
        self.addAlgorithm(PermitsAlgorithm())
        self.addAlgorithm(ExportAlgorithm())
        self.addAlgorithm(ReportAlgorithm())
        self.addAlgorithm(InstallAlgorithm())
