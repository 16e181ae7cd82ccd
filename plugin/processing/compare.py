"""coppice:compare"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputHtml,
    QgsProcessingOutputString,
    QgsProcessingParameterEnum,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterString,
)

from ...backend.contract.codec import decode
from ...backend.contract.jobs import CATALOGUE, VEGETATION, CompareJob, DataSet, Image, Labels
from ...backend.contract.messages import Message
from ...backend.contract.messages.language import read_number
from ...backend.contract.results.comparison import CompareResult
from ..layers.training import remember_model
from ..runtime.environment import require
from ..runtime.pins import TRAINING
from ..wording import say, stored, tr
from .base import Parameters, has_value
from .feedback import run_job
from .imagery import Imagery, declare_imagery
from .labels import LabelSources, declare_labels
from .options import JobAlgorithm, Request, add_option, label_of
from .redaction import LayersParameter, PathsParameter
from .scratch import is_temporary

_TEST = "TEST_"  # the prefix of the parameters that give the test data
_DATA_PARAMETERS = ("IMAGES", "PRODUCTS", "LABELS", "LABEL_FOLDERS")
_TRANSFER_COLUMNS = 5


class CompareAlgorithm(JobAlgorithm[CompareJob]):
    job_type = CompareJob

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
        declare_imagery(self, tr("The raster layers that the labels describe."))
        declare_labels(self, VEGETATION)
        self._add_models()
        self.add_options("minutes")
        self._add_test_data()
        self._add_transfer_sets()
        self.add_options("robustness", "training_minutes", "megapixels", "prompt", "classes")
        self._add_accept_licence()
        self.add_options("weights")
        self.add_other_options()
        self.add_options("overwrite", "out")
        self.addOutput(QgsProcessingOutputHtml("PAGE", tr("Comparison of models")))
        self.addOutput(QgsProcessingOutputFile("CSV", tr("The table")))
        self.addOutput(QgsProcessingOutputString("BEST", tr("The model with the highest score")))

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._training_data = self._read_data(parameters, context)
        self._test_data = None
        if any(parameters.get(_TEST + name) for name in _DATA_PARAMETERS):
            # The test data shares the class field and its values, and has the rest of its own.
            names = (*_DATA_PARAMETERS, "BANDS", "DATES")
            own = {name: parameters.get(_TEST + name) for name in names}
            self._test_data = self._read_data({**parameters, **own}, context)

    def execute(self, request: Request) -> Parameters:
        require(TRAINING)
        job = self.read_job(
            request,
            images=(),
            labels=(),
            models=self._read_models(request),
            transfer=self._read_transfer_sets(request),
        )
        images, labels = _write_data(*self._training_data, request, "training")
        job = replace(job, images=images, labels=labels)
        if self._test_data is not None:
            images, labels = _write_data(*self._test_data, request, "test")
            job = replace(job, test_images=images, test_labels=labels)
        comparison = decode(CompareResult, run_job(job, request.feedback))

        # Here, because QGIS skips post-processing after a Cancel, which still gives a result.
        if comparison.best and Path(comparison.best).is_absolute():
            remember_model(comparison.best)
        _log_comparison(comparison, request.feedback)
        return {
            "OUTPUT": job.out,
            "PAGE": comparison.page,
            "CSV": comparison.csv,
            "BEST": comparison.best,
        }

    def _add_models(self) -> None:
        """The job's one list of models is two parameters: names, and files."""
        models = self.option("models")
        names = QgsProcessingParameterEnum(
            "MODELS",
            label_of(models),
            [*CATALOGUE, "aerial", "satellite"],
            allowMultiple=True,
            defaultValue=list(models.default),
            optional=True,
            usesStaticStrings=True,
        )
        add_option(self, models, names)
        self.add(
            PathsParameter(
                "MODEL_FILES", tr("Model files, one path a line"), multiLine=True, optional=True
            ),
            tr("Your own or a colleague's. They are scored as they are."),
        )

    def _add_test_data(self) -> None:
        kinds = QgsProcessing.SourceType
        for name, label, kind in (
            ("IMAGES", tr("Test images"), kinds.TypeRaster),
            ("LABELS", tr("Test labels"), kinds.TypeMapLayer),
        ):
            self.add(
                LayersParameter(_TEST + name, label, kind, optional=True),
                tr(
                    "Ground that only scores. With none, some of your labelled places are kept "
                    "for it."
                ),
                advanced=True,
            )
        for name, label in (
            ("PRODUCTS", tr("Test products, one path a line")),
            ("LABEL_FOLDERS", tr("Test label folders, one path a line")),
        ):
            self.add(
                PathsParameter(_TEST + name, label, multiLine=True, optional=True),
                tr("The same, for test ground that is in folders."),
                advanced=True,
            )
        self.add(
            QgsProcessingParameterString(_TEST + "BANDS", tr("Test bands"), optional=True),
            tr("As Bands, for the test images."),
            advanced=True,
        )

    def _add_transfer_sets(self) -> None:
        columns = [
            tr("Images"),
            tr("Labels"),
            tr("Pixel size (m)"),
            tr("Bands"),
            tr("Vegetation values"),
        ]
        self.add(
            QgsProcessingParameterMatrix(
                "TRANSFER", tr("Other data sets"), 1, False, columns, optional=True
            ),
            tr("A row for each, with the paths of its images and labels. The rest may be empty."),
            advanced=True,
        )

    def _add_accept_licence(self) -> None:
        """Its help lists the licences."""
        self.add_options("accept_licence")
        restricted = [entry for entry in CATALOGUE.values() if entry.restricted]
        licences = "; ".join(f"{stored(entry.title)}: {entry.licence}" for entry in restricted)
        parameter = self.parameterDefinition("ACCEPT_LICENCE")
        parameter.setHelp(parameter.help().format(licences=licences))

    def _read_data(
        self, parameters: Parameters, context: QgsProcessingContext
    ) -> tuple[Imagery, LabelSources]:
        imagery = Imagery.read(self, parameters, context)
        return imagery, LabelSources.read(self, parameters, context, imagery, VEGETATION)

    def _read_models(self, request: Request) -> tuple[str, ...]:
        # QGIS would read an empty choice as the default one.
        chosen = request.parameters.get("MODELS", list(CompareJob.models))
        names = []
        if chosen:
            names = self.parameterAsEnumStrings({"MODELS": chosen}, "MODELS", request.context)
        return (*names, *self.paths(request.parameters, "MODEL_FILES", request.context))

    def _read_transfer_sets(self, request: Request) -> tuple[DataSet, ...]:
        given = self.parameterAsMatrix(request.parameters, "TRANSFER", request.context)
        cells = [str(cell).strip() if has_value(cell) else "" for cell in given]
        starts = range(0, len(cells), _TRANSFER_COLUMNS)
        rows = [cells[start : start + _TRANSFER_COLUMNS] for start in starts]
        return tuple(_data_set(row) for row in rows if any(row))


def _write_data(
    imagery: Imagery, sources: LabelSources, request: Request, name: str
) -> tuple[tuple[Image, ...], tuple[Labels, ...]]:
    """Into a folder of this name. Imagery is copied only as far as the labels reach."""
    folder = request.folder / name
    folder.mkdir()
    labels, bounds = sources.write(folder, request.context, request.feedback)
    return imagery.images(bounds, folder, request.context, request.feedback), labels


def _data_set(row: list[str]) -> DataSet:
    try:
        images, labels, size, bands, values = row
        if images and labels:
            metres = read_number(size) if size else None
            return DataSet(images, labels, metres, bands or None, values or None)
    except ValueError:
        pass
    raise QgsProcessingException(say(Message("compare_bad_data_set", {"given": " ".join(row)})))


def _log_comparison(comparison: CompareResult, feedback: QgsProcessingFeedback) -> None:
    for message in (comparison.verdict, *comparison.caveats):
        feedback.pushInfo(say(message))
    feedback.pushInfo(tr("The comparison is saved as {path}").format(path=comparison.page))
    if is_temporary(Path(comparison.page)):
        feedback.pushWarning(tr("QGIS deletes that folder on exit. Copy it, to keep it."))
