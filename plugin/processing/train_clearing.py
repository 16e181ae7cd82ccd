"""coppice:trainclearing"""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingException

from ...backend.contract.jobs import CLEARING_NETWORKS, EXTENT_METHODS, TrainClearingJob
from ..labelling.purposes import CLEARING
from ..wording import tr
from .base import Parameters
from .imagery import AFTER, BEFORE, Imagery, declare_imagery
from .labels import LabelSources, declare_labels
from .parameters import choice, number
from .training import Images, TrainingAlgorithm


class TrainClearingAlgorithm(TrainingAlgorithm):
    def name(self) -> str:
        return "trainclearing"

    def displayName(self) -> str:
        return tr("Train a model on your own clearing")

    def tags(self) -> list[str]:
        return tr("forest,felling,change,labels,learn,fine-tune,siamese").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Makes a model from images of before and after, and the clearing that you have marked "
            "between them. The nth before image goes with the nth after image.\n"
            "Polygons with no class field are all clearing. Ground with no label counts a little, "
            "as not cleared, so mark all the clearing that you can see.\n"
            "The model is one file, which the Map tab then lists. Cancel keeps the best model so "
            "far. It needs the backend's training tier."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        declare_imagery(self, tr("Raster layers in which the trees still stand."), BEFORE)
        declare_imagery(self, tr("One for each before image, in which they are gone."), AFTER)
        declare_labels(self, CLEARING)
        self.add(
            number("MINUTES", tr("Minutes"), TrainClearingJob.minutes, 0.1),
            tr("How long it may take."),
        )
        self.add(
            choice("NETWORK", tr("Network"), CLEARING_NETWORKS, TrainClearingJob.network),
            tr("Small fine-tunes a model. Siamese starts from nothing, and needs many labels."),
            rare=True,
        )
        self.add(
            choice("EXTENT_METHOD", tr("Woody extent by"), EXTENT_METHODS, TrainClearingJob.extent),
            tr("How a Siamese network makes up an after image, to learn its vegetation layer."),
            rare=True,
        )
        self.declare_shared(TrainClearingJob)

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._before = Imagery.read(self, parameters, context, BEFORE)
        self._after = Imagery.read(self, parameters, context, AFTER)
        if len(self._before) != len(self._after):
            raise QgsProcessingException(
                tr(
                    "There are {before} before images and {after} after. Give one after image for "
                    "each before image."
                ).format(before=len(self._before), after=len(self._after))
            )
        self.labels = LabelSources.read(self, parameters, context, self._before, CLEARING)

    def make_job(
        self, parameters: Parameters, context: QgsProcessingContext, images: Images, **shared: Any
    ) -> TrainClearingJob:
        return TrainClearingJob(
            images=images(self._before),
            after=images(self._after),
            network=self.parameterAsEnumString(parameters, "NETWORK", context),
            extent=self.parameterAsEnumString(parameters, "EXTENT_METHOD", context),
            **shared,
        )
