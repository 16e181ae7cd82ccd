"""coppice:evaluate"""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterString,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...backend.contract.jobs import EvaluateJob
from ..layers.analysis import add_outcomes
from ..sources.area import Area
from ..sources.labels import LabelCopy, mask_labels
from ..wording import decimal, tr
from .base import CoppiceAlgorithm, Parameters, is_set
from .discreet import FeaturesParameter, RasterParameter, discreet_kind
from .parameters import declare_load, declare_overwrite, number
from .plots import declare_map
from .relay import run_job
from .scratch import scratch_folder

_LayerParameter = discreet_kind(QgsProcessingParameterMapLayer)


def _numbers() -> dict[str, str]:
    """By their keys in the job's result."""
    return {
        "precision": tr("Precision"),
        "recall": tr("Recall"),
        "f1": tr("F1"),
        "f_beta": tr("F-beta"),
        "iou": tr("IoU"),
        "miou": tr("Two-class mIoU"),
        "accuracy": tr("Accuracy"),
        "segment_precision": tr("Precision by segment"),
        "segment_recall": tr("Recall by segment"),
        "segment_f1": tr("F1 by segment"),
        "tolerant_precision": tr("Precision within the tolerance"),
        "tolerant_recall": tr("Recall within the tolerance"),
        "tolerant_f1": tr("F1 within the tolerance"),
        "average_precision": tr("Average precision"),
        "hit_hectares": tr("Hits (ha)"),
        "miss_hectares": tr("Misses (ha)"),
        "false_alarm_hectares": tr("False alarms (ha)"),
    }


class EvaluateAlgorithm(CoppiceAlgorithm):
    def name(self) -> str:
        return "evaluate"

    def displayName(self) -> str:
        return tr("Score a map against a reference")

    def tags(self) -> list[str]:
        return tr("evaluate,accuracy,precision,recall,iou,validation,hansen").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Compares any map with a raster or vector reference, on any grid. It gives scores by "
            "pixel, by segment and within a distance, a precision-recall curve, and a layer of "
            "hits, misses and false alarms.\n"
            "Ground that either leaves unknown is not scored."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        def text(name: str, label: str, help_text: str) -> None:
            self.add(QgsProcessingParameterString(name, label, optional=True), help_text)

        declare_map(self, tr("Map"))
        text(
            "VALUES",
            tr("Map values that mean yes"),
            tr("Not needed for a mask. Give numbers (3,4), a range (18-19) or a threshold (>=30)."),
        )
        self.add(
            _LayerParameter("REFERENCE", tr("Reference")),
            tr("A raster, or polygons, lines or points, of what is really there."),
        )
        text("FIELD", tr("Class field"), tr("Of a vector reference. With none, each shape is yes."))
        text(
            "REFERENCE_VALUES",
            tr("Reference values that mean yes"),
            tr("As for the map, or the field's. For those data sets' labels: loveda or isprs."),
        )
        polygons = [QgsProcessing.SourceType.TypeVectorPolygon]
        self.add(
            FeaturesParameter("AREA", tr("Surveyed area"), polygons, optional=True),
            tr("Only this is scored. Within it, ground with no shape on it counts as no."),
        )
        self.add(
            number("TOLERANCE", tr("Tolerance (m)"), EvaluateJob.tolerance, 0, 1000),
            tr("How near counts as a match, in the tolerant scores. If not set, two pixels."),
        )
        self.add(
            number("BETA", tr("Beta"), EvaluateJob.beta, 0.01, 100),
            tr("In F-beta, recall counts this many times as much as precision."),
            rare=True,
        )
        self.add(
            RasterParameter("SCORES", tr("Scores for the curve"), optional=True),
            tr("Higher is likelier. If not set, the confidence raster beside a Coppice mask."),
            rare=True,
        )
        declare_load(self)
        declare_overwrite(self, EvaluateJob.overwrite)
        destination = QgsProcessingParameterFileDestination
        self.add(
            destination("OUTPUT", tr("Hits, misses and false alarms"), tr("GeoTIFFs (*.tif)")),
            tr("3 is a hit, 2 a miss, 1 a false alarm, 0 no in both, and 255 not scored."),
        )
        self.add(
            # Processing shows a file as a page only if its filter says so.
            destination("PAGE", tr("Page of scores"), "HTML (*.html)", optional=True),
            tr("The scores, the hectares and the curve."),
        )
        for key, label in _numbers().items():
            self.addOutput(QgsProcessingOutputNumber(key.upper(), label))
        self.addOutput(QgsProcessingOutputString("EVALUATION", tr("Every score, as JSON")))

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        map_layer = self._layer(parameters, "MAP", context)
        reference = self._layer(parameters, "REFERENCE", context)
        scores = (
            self._layer(parameters, "SCORES", context) if is_set(parameters, "SCORES") else None
        )
        values = self.optional_text(parameters, "REFERENCE_VALUES", context)
        field = self.optional_text(parameters, "FIELD", context)
        self._shapes = None
        if isinstance(reference, QgsVectorLayer):
            self._shapes = LabelCopy.of(reference, reference.crs(), field, values)
        self._area = self.features(parameters, "AREA", context)
        self._job = EvaluateJob(
            prediction=mask_labels(map_layer, None).source,
            reference="" if self._shapes else mask_labels(reference, None).source,
            values=self.optional_text(parameters, "VALUES", context),
            reference_values=values,
            field=field,
            scores=None if scores is None else mask_labels(scores, None).source,
            beta=self.parameterAsDouble(parameters, "BETA", context),
            tolerance=self.optional_number(parameters, "TOLERANCE", context),
            overwrite=self.parameterAsBoolean(parameters, "OVERWRITE", context),
        )

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        page = self.parameterAsFileOutput(parameters, "PAGE", context) or None
        page = page and str(Path(page).absolute())
        job = replace(self._job, layer=self.output_path(parameters, context), page=page)
        with scratch_folder() as folder:
            if self._shapes:
                labels, _ = self._shapes.write(folder / "reference", feedback)
                job = replace(
                    job,
                    reference=labels.source,
                    field=labels.field,
                    reference_values=labels.vegetation,
                )
            if self._area:
                path, _ = Area(self._area.geometries(), self._area.crs).write(folder, feedback)
                job = replace(job, area=str(path))
            result = run_job(job, feedback)
        for key, label in _numbers().items():
            if result.get(key) is not None:
                value = decimal(result[key], 3)
                feedback.pushInfo(tr("{score}: {value}").format(score=label, value=value))
        scores = {key.upper(): result.get(key) for key in _numbers()}
        return {**scores, "OUTPUT": job.layer, "PAGE": job.page, "EVALUATION": json.dumps(result)}

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        add_outcomes(project, self.results["OUTPUT"])

    def _layer(
        self, parameters: Parameters, name: str, context: QgsProcessingContext
    ) -> QgsRasterLayer | QgsVectorLayer:
        read = self.parameterAsLayer if name == "REFERENCE" else self.parameterAsRasterLayer
        layer = read(parameters, name, context)
        if isinstance(layer, (QgsRasterLayer, QgsVectorLayer)) and layer.isValid():
            return layer
        label = self.parameterDefinition(name).description()
        raise QgsProcessingException(
            tr("{parameter}: QGIS cannot open this layer.").format(parameter=label)
        )
