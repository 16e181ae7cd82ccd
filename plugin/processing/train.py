"""coppice:train"""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputString,
)

from ...backend.jobs import TrainJob
from ..results.models import remember, score_lines
from ..runtime.tiers import require, tier_for
from ..wording import say, tr
from .base import CoppiceAlgorithm, Parameters, is_temporary, scratch_folder
from .imagery import UNLABELLED, Imagery
from .labels import LabelSources
from .relay import run_job
from .train_parameters import declare


class TrainAlgorithm(CoppiceAlgorithm):
    def name(self) -> str:
        return "train"

    def displayName(self) -> str:
        return tr("Train a model on your own forest")

    def tags(self) -> list[str]:
        return tr("forest,trees,labels,learn,fine-tune,self-training").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Makes a model from a few labels on your own imagery. Quick takes seconds. Thorough "
            "takes the minutes that you give it, and also learns from dates that have no labels.\n"
            "Labels are polygons, lines, points or mask rasters, in any CRS. Ground with no label "
            "is unknown, never background. Web layers are copied as far as the labels reach.\n"
            "The model is one file, which the Map tab then lists, and which a colleague can map "
            "with. Cancel keeps the best model so far, and may take a minute. A run that was "
            "killed goes on from where it stopped if you run it again with the same model file.\n"
            "It needs the backend's training tier."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        declare(self)
        self.addOutput(QgsProcessingOutputString("CARD", tr("The model's card, as JSON")))
        self.addOutput(QgsProcessingOutputString("REASON", tr("Which model was kept, and why")))
        self.addOutput(QgsProcessingOutputBoolean("STOPPED", tr("Whether it was stopped early")))

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._labelled = Imagery.read(self, parameters, context)
        self._unlabelled = Imagery.read(self, parameters, context, UNLABELLED)
        self._labels = LabelSources.read(self, parameters, context, self._labelled)

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        job = self._read_settings(parameters, context)
        require(tier_for(job))
        with scratch_folder() as folder:
            labels, bounds = self._labels.write(folder, context, feedback)
            job = replace(
                job,
                labels=labels,
                images=self._labelled.images(bounds, folder, context, feedback),
                unlabelled=self._unlabelled.images(bounds, folder, context, feedback),
            )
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

    def _read_settings(self, parameters: Parameters, context: QgsProcessingContext) -> TrainJob:
        return TrainJob(
            images=(),
            labels=(),
            out=self.output_path(parameters, context),
            resolution=self.optional_number(parameters, "RESOLUTION", context),
            method=self.parameterAsEnumString(parameters, "METHOD", context),
            minutes=self.parameterAsDouble(parameters, "MINUTES", context),
            teacher=self.parameterAsEnumString(parameters, "TEACHER", context),
            student=self.parameterAsEnumString(parameters, "STUDENT", context),
            start_from=self.parameterAsFile(parameters, "START_FROM", context) or None,
            weights=self.parameterAsFile(parameters, "WEIGHTS", context) or None,
            tau=self.parameterAsDouble(parameters, "TAU", context),
            pseudo_weight=self.parameterAsDouble(parameters, "PSEUDO_WEIGHT", context),
            carry_over=self.parameterAsBoolean(parameters, "CARRY_OVER", context),
            pretrain=self.parameterAsBoolean(parameters, "PRETRAIN", context),
            seed=self.parameterAsInt(parameters, "SEED", context),
            device=self.parameterAsEnumString(parameters, "DEVICE", context),
            overwrite=self.parameterAsBoolean(parameters, "OVERWRITE", context),
        )
