"""coppice:compare"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputHtml,
    QgsProcessingOutputString,
)

from ...backend.contract.jobs import VEGETATION, CompareJob, DataSet
from ...backend.contract.messages import Message
from ...backend.contract.messages.language import read_number
from ..layers.training import remember
from ..runtime.pins import TRAINING
from ..runtime.tiers import require
from ..wording import say, tr
from .base import CoppiceAlgorithm, Parameters, is_set
from .compare_parameters import TEST, declare
from .imagery import Imagery
from .labels import LabelSources
from .relay import run_job
from .scratch import is_temporary, scratch_folder

_GROUND = "IMAGES", "PRODUCTS", "LABELS", "LABEL_FOLDERS"
_COLUMNS = 5  # of TRANSFER


class CompareAlgorithm(CoppiceAlgorithm):
    def name(self) -> str:
        return "compare"

    def displayName(self) -> str:
        return tr("Compare models")

    def tags(self) -> list[str]:
        return tr("benchmark,accuracy,speed,best,networks,labels").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Finds which model maps your ground best. Each is trained on the same labels for the "
            "same time, and scored on places that it has not learnt from.\n"
            "You get a page of tables and charts, and each model as a file. The Map tab then "
            "lists the winner. Cancel keeps the models that are finished.\n"
            "It needs the backend's training tier."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        declare(self)
        self.addOutput(QgsProcessingOutputHtml("PAGE", tr("Comparison of models")))
        self.addOutput(QgsProcessingOutputFile("CSV", tr("The table")))
        self.addOutput(QgsProcessingOutputString("BEST", tr("The model with the highest score")))

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        sets = [parameters]
        if any(parameters.get(TEST + name) for name in _GROUND):
            test = {name: parameters.get(TEST + name) for name in (*_GROUND, "BANDS", "DATES")}
            sets.append({**parameters, **test})
        self._grounds = []
        for given in sets:
            imagery = Imagery.read(self, given, context)
            labels = LabelSources.read(self, given, context, imagery, VEGETATION)
            self._grounds.append((imagery, labels))

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        require(TRAINING)
        job = self._settings(parameters, context)
        with scratch_folder() as scratch:
            for prefix, (imagery, sources) in zip(("", "test_"), self._grounds):
                (folder := scratch / f"{prefix}ground").mkdir()
                labels, bounds = sources.write(folder, context, feedback)
                images = imagery.images(bounds, folder, context, feedback)
                if prefix:
                    job = replace(job, test_images=images, test_labels=labels)
                else:
                    job = replace(job, images=images, labels=labels)
            result = run_job(job, feedback)

        # Here, because QGIS skips post-processing after a Cancel, which still gives a result.
        if result["best"] and Path(result["best"]).is_absolute():
            remember(result["best"])
        for message in (result["verdict"], *result["caveats"]):
            feedback.pushInfo(say(message))
        feedback.pushInfo(tr("The comparison is saved as {path}").format(path=result["page"]))
        if is_temporary(Path(result["page"])):
            feedback.pushWarning(tr("QGIS deletes that folder on exit. Copy it, to keep it."))
        files = {"PAGE": result["page"], "CSV": result["csv"], "BEST": result["best"]}
        return {"OUTPUT": job.out, **files}

    def _settings(self, parameters: Parameters, context: QgsProcessingContext) -> CompareJob:
        chosen = parameters.get("MODELS", list(CompareJob.models))
        names = self.parameterAsEnumStrings({"MODELS": chosen}, "MODELS", context) if chosen else []
        return CompareJob(
            (),
            (),
            self.output_path(parameters, context),
            (*names, *self.paths(parameters, "MODEL_FILES", context)),
            classes=self.optional_text(parameters, "CLASSES", context),
            transfer=self._data_sets(parameters, context),
            resolution=self.optional_number(parameters, "RESOLUTION", context),
            minutes=self.parameterAsDouble(parameters, "MINUTES", context),
            training_minutes=self.optional_number(parameters, "TRAINING_MINUTES", context),
            megapixels=self.optional_number(parameters, "MEGAPIXELS", context),
            robustness=self.parameterAsBoolean(parameters, "ROBUSTNESS", context),
            prompt=self.parameterAsString(parameters, "PROMPT", context),
            accept_licence=self.parameterAsBoolean(parameters, "ACCEPT_LICENCE", context),
            weights=self.parameterAsFile(parameters, "WEIGHTS", context) or None,
            seed=self.parameterAsInt(parameters, "SEED", context),
            device=self.parameterAsEnumString(parameters, "DEVICE", context),
            overwrite=self.parameterAsBoolean(parameters, "OVERWRITE", context),
        )

    def _data_sets(
        self, parameters: Parameters, context: QgsProcessingContext
    ) -> tuple[DataSet, ...]:
        given = self.parameterAsMatrix(parameters, "TRANSFER", context)
        cells = [str(cell).strip() if is_set({"": cell}, "") else "" for cell in given]
        rows = (cells[start : start + _COLUMNS] for start in range(0, len(cells), _COLUMNS))
        return tuple(_data_set(row) for row in rows if any(row))


def _data_set(row: list[str]) -> DataSet:
    try:
        images, labels, size, bands, values = row
        if images and labels:
            metres = read_number(size) if size else None
            return DataSet(images, labels, metres, bands or None, values or None)
    except ValueError:
        pass
    raise QgsProcessingException(say(Message("compare_bad_data_set", {"given": " ".join(row)})))
