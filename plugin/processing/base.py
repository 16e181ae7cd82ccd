"""What Coppice's algorithms share."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ...backend.errors import CancelledError
from ..resources import ICON
from ..wording import tr

Parameters = dict[str, Any]


class CoppiceAlgorithm(QgsProcessingAlgorithm):
    def createInstance(self) -> CoppiceAlgorithm:
        return type(self)()

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def add(
        self, parameter: QgsProcessingParameterDefinition, help_text: str, rare: bool = False
    ) -> None:
        parameter.setHelp(help_text)
        if rare:
            advanced = QgsProcessingParameterDefinition.Flag.FlagAdvanced
            parameter.setFlags(parameter.flags() | advanced)
        self.addParameter(parameter)

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        try:
            return self.work(parameters, context, feedback)
        except CancelledError:
            # Returning would count as success, and a model would go on to its next step.
            raise QgsProcessingException(tr("Cancelled.")) from None

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        raise NotImplementedError
