"""What the algorithms that train a model share: their run, outputs and last parameters."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Callable, Union

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
)

from ...backend.contract.jobs import Image, LearnJob, TrainClearingJob, TrainJob
from ..layers.training import remember, score_lines
from ..runtime.pins import TRAINING
from ..runtime.tiers import require
from ..wording import say, tr
from .base import CoppiceAlgorithm, Parameters
from .imagery import Imagery
from .labels import LabelSources
from .parameters import declare_resolution, declare_seed, declare_training_device
from .relay import run_job
from .scratch import is_temporary, scratch_folder

Images = Callable[[Imagery], tuple[Image, ...]]  # as files that reach as far as the labels
_Job = Union[TrainJob, TrainClearingJob, LearnJob]


class TrainingAlgorithm(CoppiceAlgorithm):
    labels: LabelSources  # which copy_inputs sets

    def make_job(
        self, parameters: Parameters, context: QgsProcessingContext, images: Images, **shared: Any
    ) -> TrainJob | TrainClearingJob:
        """`shared` has the fields that both jobs have, but for their images."""
        raise NotImplementedError

    def declare_shared(self, defaults: type[TrainJob | TrainClearingJob]) -> None:
        self.add(
            QgsProcessingParameterFile(
                "START_FROM", tr("Start from"), extension="onnx", optional=True
            ),
            tr("A model file that the small network begins as, such as a colleague's."),
            rare=True,
        )
        declare_resolution(self)
        declare_model_file(self, defaults)

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        require(TRAINING)
        with scratch_folder() as folder:
            labels, bounds = self.labels.write(folder, context, feedback)
            job = self.make_job(
                parameters,
                context,
                lambda imagery: imagery.images(bounds, folder, context, feedback),
                labels=labels,
                out=self.output_path(parameters, context),
                resolution=self.optional_number(parameters, "RESOLUTION", context),
                minutes=self.parameterAsDouble(parameters, "MINUTES", context),
                start_from=self.parameterAsFile(parameters, "START_FROM", context) or None,
                seed=self.parameterAsInt(parameters, "SEED", context),
                device=self.parameterAsEnumString(parameters, "DEVICE", context),
                overwrite=self.parameterAsBoolean(parameters, "OVERWRITE", context),
            )
            return train(job, feedback)


def declare_model_file(algorithm: CoppiceAlgorithm, defaults: type[_Job]) -> None:
    declare_seed(algorithm, defaults.seed)
    declare_training_device(algorithm, defaults.device)
    algorithm.add(
        QgsProcessingParameterBoolean("OVERWRITE", tr("Replace the model"), defaults.overwrite),
        tr("Without this, a model file that already exists is refused."),
        rare=True,
    )
    models = tr("Models (*.onnx)")
    algorithm.add(
        QgsProcessingParameterFileDestination("OUTPUT", tr("Model file"), models),
        tr("Choose a lasting place: QGIS deletes a temporary file on exit."),
    )
    algorithm.addOutput(QgsProcessingOutputString("CARD", tr("The model's card, as JSON")))
    algorithm.addOutput(QgsProcessingOutputString("REASON", tr("Which model was kept, and why")))
    algorithm.addOutput(QgsProcessingOutputBoolean("STOPPED", tr("Whether it was stopped early")))


def train(job: _Job, feedback: QgsProcessingFeedback) -> Parameters:
    result = run_job(job, feedback)

    # Here, because QGIS skips post-processing after a Cancel, which still gives a model.
    remember(result["path"])
    reason = say(result["reason"])
    saved = tr("The model is saved as {path}").format(path=result["path"])
    for line in (reason, *score_lines(result["card"]), saved):
        feedback.pushInfo(line)
    if is_temporary(Path(result["path"])):
        feedback.pushWarning(tr("QGIS deletes that file on exit. Copy it, to keep the model."))
    return {
        "OUTPUT": result["path"],
        "CARD": json.dumps(result["card"]),
        "REASON": reason,
        "STOPPED": result["stopped"],
    }
