"""coppice:install"""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
)

from ..installer.install import install
from ..runtime.pins import MAPPING, TIERS
from ..wording import tr
from .base import CoppiceAlgorithm, Parameters


class InstallAlgorithm(CoppiceAlgorithm):
    def name(self) -> str:
        return "install"

    def displayName(self) -> str:
        return tr("Install the backend")

    def shortHelpString(self) -> str:
        return tr(
            "Installs the libraries that Coppice maps with into a folder of its own in your QGIS "
            "profile. It needs no admin rights and never changes QGIS's own Python. Run it again "
            "to finish an interrupted install or to repair a damaged one."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add(
            QgsProcessingParameterEnum(
                "TIER", tr("Tier"), list(TIERS), defaultValue=MAPPING, usesStaticStrings=True
            ),
            tr("Mapping is enough to map. Training adds PyTorch, to train and for OmniCloudMask."),
        )
        self.add(
            QgsProcessingParameterFile("PACK", tr("Offline pack"), extension="zip", optional=True),
            tr("Install from this file, with no connection."),
        )
        self.add(
            QgsProcessingParameterBoolean("GRAPHICS", tr("Libraries for the graphics card"), True),
            tr("With an NVIDIA card they add over 1 GB to the download. A pack has none."),
        )
        self.addOutput(QgsProcessingOutputString("PYTHON", tr("The backend's Python")))

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        tier = self.parameterAsEnumString(parameters, "TIER", context)
        pack = self.parameterAsFile(parameters, "PACK", context)
        graphics = self.parameterAsBoolean(parameters, "GRAPHICS", context)
        return {"PYTHON": str(install(tier, Path(pack) if pack else None, graphics, feedback))}
