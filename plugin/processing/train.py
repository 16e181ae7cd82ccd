"""coppice:train"""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingContext

from ...backend.contract.jobs import CATALOGUE, VEGETATION, TrainJob
from ...backend.contract.jobs.catalogue import PROMPTED
from ..wording import tr
from .base import Parameters
from .imagery import UNLABELLED, Imagery
from .labels import LabelSources
from .train_parameters import declare, licence_line
from .training import Images, TrainingAlgorithm


class TrainAlgorithm(TrainingAlgorithm):
    def name(self) -> str:
        return "train"

    def displayName(self) -> str:
        return tr("Train a model on your own forest")

    def tags(self) -> list[str]:
        return tr("forest,trees,labels,learn,fine-tune,self-training").split(",")

    def shortHelpString(self) -> str:
        about = tr(
            "Makes a model from a few labels on your own imagery. Quick takes seconds. Thorough "
            "takes the minutes that you give it, and also learns from dates that have no labels.\n"
            "Labels are polygons, lines, points or mask rasters, in any CRS. Ground with no label "
            "is unknown, never background. Web layers are copied as far as the labels reach.\n"
            "The model is one file, which the Map tab then lists, and which a colleague can map "
            "with. Cancel keeps the best model so far, and may take a minute. A run that was "
            "killed goes on from where it stopped if you run it again with the same model file.\n"
            "It needs the backend's training tier."
        )
        return "\n".join([about, *(licence_line(e) for e in CATALOGUE.values() if e.licence)])

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        declare(self)
        self.declare_shared(TrainJob)

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._labelled = Imagery.read(self, parameters, context)
        self._unlabelled = Imagery.read(self, parameters, context, UNLABELLED)
        entry = CATALOGUE.get(self.parameterAsEnumString(parameters, "NETWORK", context))
        has_labels = parameters.get("LABELS") or parameters.get("LABEL_FOLDERS")
        if entry and entry.family in PROMPTED and not has_labels:
            self.labels = LabelSources([])
        else:
            self.labels = LabelSources.read(self, parameters, context, self._labelled, VEGETATION)

    def make_job(
        self, parameters: Parameters, context: QgsProcessingContext, images: Images, **shared: Any
    ) -> TrainJob:
        network = self.parameterAsEnumString(parameters, "NETWORK", context)
        file, folder = (
            self.parameterAsFile(parameters, name, context) for name in ("CHECKPOINT", "WEIGHTS")
        )
        return TrainJob(
            images=images(self._labelled),
            unlabelled=images(self._unlabelled),
            method=self.parameterAsEnumString(parameters, "METHOD", context),
            teacher=self.parameterAsEnumString(parameters, "TEACHER", context),
            student=self.parameterAsEnumString(parameters, "STUDENT", context),
            weights=file or folder or None,
            network=network if network in CATALOGUE else None,
            prompt=self.parameterAsString(parameters, "PROMPT", context) or TrainJob.prompt,
            accept_licence=self.parameterAsBoolean(parameters, "ACCEPT_LICENCE", context),
            tau=self.parameterAsDouble(parameters, "TAU", context),
            pseudo_weight=self.parameterAsDouble(parameters, "PSEUDO_WEIGHT", context),
            carry_over=self.parameterAsBoolean(parameters, "CARRY_OVER", context),
            pretrain=self.parameterAsBoolean(parameters, "PRETRAIN", context),
            **shared,
        )
