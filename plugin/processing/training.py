"""The algorithms that train a model: on vegetation, on clearing, or on a review."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputString,
    QgsProcessingParameterFile,
    QgsProcessingParameterString,
)

from ...backend.contract.codec import decode, encode
from ...backend.contract.jobs import CATALOGUE, VEGETATION, LearnJob, TrainClearingJob, TrainJob
from ...backend.contract.jobs.catalogue import PROMPTED, Entry
from ...backend.contract.kinds import CLEARING
from ...backend.contract.results.training import TrainResult
from ..layers.training import remember_model, score_lines
from ..runtime.environment import require
from ..runtime.pins import TRAINING
from ..wording import language, say, stored, tr
from .base import Parameters
from .feedback import run_job
from .imagery import AFTER, BEFORE, UNLABELLED, Imagery, declare_imagery
from .labels import LabelSources, declare_labels
from .options import JobAlgorithm, Request, add_option, label_of
from .scratch import is_temporary


class TrainAlgorithm(JobAlgorithm[TrainJob]):
    job_type = TrainJob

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
        declare_imagery(self, tr("The raster layers that the labels describe."))
        declare_labels(self, VEGETATION)
        declare_imagery(
            self, tr("Other dates that the model should map, which need no labels."), UNLABELLED
        )
        self.add_options("method", "minutes", "network")
        prompt = self.option("prompt")  # most networks take none, so it may be left empty
        add_option(
            self,
            prompt,
            QgsProcessingParameterString("PROMPT", label_of(prompt), prompt.default, optional=True),
        )
        self.add_options("accept_licence", "teacher", "student", "weights")
        self.add(
            QgsProcessingParameterFile(
                "CHECKPOINT", tr("Checkpoint"), extension="pt", optional=True
            ),
            tr("A file of SAM 2, MobileSAM or YOLO weights. It takes the place of the folder."),
            advanced=True,
        )
        self.add_options("pretrain", "tau", "pseudo_weight", "carry_over", "start_from")
        _declare_model_file(self)

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._labelled = Imagery.read(self, parameters, context)
        self._unlabelled = Imagery.read(self, parameters, context, UNLABELLED)
        entry = CATALOGUE.get(self.parameterAsEnumString(parameters, "NETWORK", context))
        has_labels = parameters.get("LABELS") or parameters.get("LABEL_FOLDERS")
        if entry and entry.family in PROMPTED and not has_labels:
            self._labels = LabelSources([])
        else:
            self._labels = LabelSources.read(self, parameters, context, self._labelled, VEGETATION)

    def execute(self, request: Request) -> Parameters:
        require(TRAINING)
        folder, context, feedback = request.folder, request.context, request.feedback
        labels, bounds = self._labels.write(folder, context, feedback)
        job = self.read_job(request, images=(), labels=labels)
        job = replace(
            job,
            images=self._labelled.images(bounds, folder, context, feedback),
            unlabelled=self._unlabelled.images(bounds, folder, context, feedback),
            weights=self.parameterAsFile(request.parameters, "CHECKPOINT", context) or job.weights,
        )
        return _train(job, feedback)


class TrainClearingAlgorithm(JobAlgorithm[TrainClearingJob]):
    job_type = TrainClearingJob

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
        self.add_options("minutes", "network", "extent", "start_from")
        _declare_model_file(self)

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
        self._labels = LabelSources.read(self, parameters, context, self._before, CLEARING)

    def execute(self, request: Request) -> Parameters:
        require(TRAINING)
        folder, context, feedback = request.folder, request.context, request.feedback
        labels, bounds = self._labels.write(folder, context, feedback)
        job = self.read_job(request, images=(), after=(), labels=labels)
        job = replace(
            job,
            images=self._before.images(bounds, folder, context, feedback),
            after=self._after.images(bounds, folder, context, feedback),
        )
        return _train(job, feedback)


class LearnAlgorithm(JobAlgorithm[LearnJob]):
    job_type = LearnJob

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
        _declare_model_file(self)

    def execute(self, request: Request) -> Parameters:
        return _train(self.read_job(request), request.feedback)


def licence_line(entry: Entry) -> str:
    return tr("{name}: weights from {publisher}, under {licence}. {page}").format(
        name=stored(entry.title), publisher=entry.publisher, licence=entry.licence, page=entry.page
    )


def _declare_model_file(
    algorithm: TrainAlgorithm | TrainClearingAlgorithm | LearnAlgorithm,
) -> None:
    """The last parameters, and the outputs."""
    algorithm.add_other_options()
    algorithm.add_options("overwrite", "out")
    algorithm.addOutput(QgsProcessingOutputString("CARD", tr("The model's card, as JSON")))
    algorithm.addOutput(QgsProcessingOutputString("REASON", tr("Which model was kept, and why")))
    algorithm.addOutput(QgsProcessingOutputBoolean("STOPPED", tr("Whether it was stopped early")))


def _train(
    job: TrainJob | TrainClearingJob | LearnJob, feedback: QgsProcessingFeedback
) -> Parameters:
    trained = decode(TrainResult, run_job(job, feedback))

    # Here, because QGIS skips post-processing after a Cancel, which still gives a model.
    remember_model(trained.path)
    reason = say(trained.reason)
    scores = score_lines(trained.card.translated(language()).scores)
    saved = tr("The model is saved as {path}").format(path=trained.path)
    for line in (reason, *scores, saved):
        feedback.pushInfo(line)
    if is_temporary(Path(trained.path)):
        feedback.pushWarning(tr("QGIS deletes that file on exit. Copy it, to keep the model."))
    return {
        "OUTPUT": trained.path,
        "CARD": json.dumps(encode(trained.card)),
        "REASON": reason,
        "STOPPED": trained.stopped,
    }
