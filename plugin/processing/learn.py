"""coppice:learn"""

from __future__ import annotations

from qgis.core import QgsProcessingContext, QgsProcessingFeedback

from ...backend.contract.jobs import LearnJob
from ..wording import tr
from .base import CoppiceAlgorithm, Parameters
from .parameters import declare_result, number
from .training import declare_model_file, train


class LearnAlgorithm(CoppiceAlgorithm):
    def name(self) -> str:
        return "learn"

    def displayName(self) -> str:
        return tr("Learn from a review")

    def tags(self) -> list[str]:
        return tr("review,verdicts,false alarms,fine-tune,model").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Fine-tunes the model that made a result on the patches that you accepted, rejected "
            "or drew in the Review tab. The rest of the map counts a tenth, as it was mapped.\n"
            "Map again with the new model: your verdicts still hold. Cancel keeps the best model "
            "so far. It needs the backend's training tier, and the imagery where it was."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        declare_result(self)
        self.add(
            number("MINUTES", tr("Minutes"), LearnJob.minutes, 0.1), tr("How long it may take.")
        )
        declare_model_file(self, LearnJob)

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        job = LearnJob(
            result=self.parameterAsFile(parameters, "RESULT", context),
            out=self.output_path(parameters, context),
            minutes=self.parameterAsDouble(parameters, "MINUTES", context),
            seed=self.parameterAsInt(parameters, "SEED", context),
            device=self.parameterAsEnumString(parameters, "DEVICE", context),
            overwrite=self.parameterAsBoolean(parameters, "OVERWRITE", context),
        )
        return train(job, feedback)
